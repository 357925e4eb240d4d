/* Which launches may be behind an incident. */
#pragma once

#include "tools/rules/inquiry.h"

/* What was in flight when this call reported a fault or the process died in it; for NULL, at the end. May be NULL. */
const struct in_flight *in_flight_at(const struct process *process, const struct call *call);

/* Whether a fault in one of these kills the process: on a CPU device, and under HIP, whose runtime aborts. */
bool fault_kills_process(const struct process *process, const struct in_flight *in_flight);

/* Whether the call waits for the device, so that a death inside it may be a kernel's doing. */
bool waits_for_device(const struct call *call);

/* The candidate's bad pointer, unless it is one that this device can follow. */
const struct bad_pointer *harmful_pointer(const struct process *process, const struct candidate *candidate);

/* Says that the call which reported the fault did not cause it. */
void evidence_reporter(struct finding *finding, const struct inquiry *inquiry, const struct incident *incident);
