/* Marks for CUDA and HIP: after each launch, its stream writes the launch's number to host memory. */
#pragma once

#include "shim/call/call.h"

void streams_reset(void);
void streams_launch_begins(struct call *call);
void streams_launch_returned(struct call *call);
void streams_launch_recorded(const struct call *call);

/* The stream is being destroyed: its handle may come back while its last launches still run. */
void streams_forget(const struct call *call);
