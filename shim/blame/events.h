/*
 * Marks for OpenCL: a callback on each launch's event records its completion at once, since on a CPU device a fault
 * kills the process and leaves no later chance.
 */
#pragma once

#include "shim/call/call.h"

void events_reset(void);
void events_launch_begins(struct call *call);
void events_launch_returned(struct call *call);
