/* Recording a call's arguments as its row describes them. */
#pragma once

#include "shim/call/call.h"

void arguments_record_inputs(struct call *call);

/* Only for a call that succeeded: a failed one's outputs are undefined. */
void arguments_record_outputs(struct call *call);
