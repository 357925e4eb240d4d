/* The path of every traced call: inputs go down before it, results after. */
#pragma once

#include "format/api/calls.h"

void dispatch_start(void);

/* The innermost recorded call that this thread is in; NULL if none, or in the shim's own code. */
const struct call_info *dispatch_current_call(void);
