/* The rules about OpenACC and OpenMP runtimes. */
#pragma once

#include "tools/rules/inquiry.h"

/* Whether the program asked the runtime for work on a device, rather than for threads or a count of devices. */
bool was_asked_to_offload(const struct process *process, const struct offload_runtime *runtime);

/* Whether it was, and something that the trace shows kept it from every GPU. */
bool fell_back(const struct process *process, const struct offload_runtime *runtime);

/* The runtime exited, because it was told to use a GPU and found none. */
rule explain_offload_refusal;

void note_offload_fallbacks(const struct inquiry *inquiry);
void note_duplicate_runtimes(const struct inquiry *inquiry);
