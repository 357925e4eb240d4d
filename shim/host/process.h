/* Facts about the process, its machine and its container. */
#pragma once

#include "format/trace/record.h"

/* Adds the fields of a RECORD_PROCESS. Stores no blob. `age_ns` is the time since the trace's first tick. */
void process_describe(struct record_writer *record, uint64_t age_ns, bool is_forked);
