/* The path of every traced call: inputs go down before it, results after. */
#pragma once

#include <stdbool.h>

void dispatch_start(void);

/* Whether this thread is inside a recorded call, and not in the shim's own code. */
bool dispatch_is_inside_call(void);
