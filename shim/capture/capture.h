/*
 * CLTRACE_CAPTURE: keeps the memory that chosen launches can reach, before and after each. docs/capture.md has the
 * method. The calls below are made while the thread is busy in the shim, and only if the variable is set.
 */
#pragma once

#include "shim/call/call.h"

void capture_start(void);

/* After a call's entry is written, and while `call->record` still holds it. May wait for the device. */
void capture_call_begins(struct call *call);

/* After its exit is written. */
void capture_call_returned(struct call *call);
