/* What every API's memory calls record, so that a reader can tell what their pointers are and where they came from. */
#pragma once

#include "shim/call/call.h"

void pointers_before_call(struct call *call);
void pointers_after_call(struct call *call);
