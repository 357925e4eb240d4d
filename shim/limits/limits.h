/*
 * What explains a refused call: the limits of the device and the kernel, the kernel's arguments, the program's kernel
 * names, the current context. The driver is asked only after the refusal, and only what it is expected to answer.
 */
#pragma once

#include "format/trace/limits.h"
#include "shim/call/call.h"

void limits_start(void);

/* After a call that failed. */
void limits_record_refusal(const struct call *call);

/* Before a call's first use in a process: records whether its API was started before a fork(). */
void limits_note_use(const struct call_info *info);

static inline void limit_put(struct record_writer *record, enum limit limit, uint64_t value)
{
    record_put_number(record, FIELD_KIND, limit);
    record_put_number(record, FIELD_VALUE, value);
}

/* These add to a RECORD_LIMITS. HIP has none: before ROCm 7, any question would replace its last error. */
void limits_ask_cuda(const struct call *call, struct record_writer *record);
void limits_ask_opencl(const struct call *call, struct record_writer *record);

/* Before a build, since a compiler that cannot write may end the process. Does nothing for any other call. */
void limits_note_compiler_needs(const struct call_info *info);

void limits_record_circumstance(enum circumstance circumstance, enum api api);
