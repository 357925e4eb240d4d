/*
 * CLTRACE_BLAME=1: notes each launch's completion, so that a fault names its launch. docs/blame.md has the method.
 * The calls below are made while the thread is busy in the shim, and only if the variable is set.
 */
#pragma once

#include "shim/call/call.h"

/* After ending_start(), so that the marks are read before the trace is closed. */
void blame_start(void);

/* Last before a call's entry is written. May hold the call's stream until blame_call_recorded(). */
void blame_call_begins(struct call *call);

/* Before a call's exit is written. */
void blame_call_returned(struct call *call);

/* After it is written. */
void blame_call_recorded(const struct call *call);
