/* What every API's memory calls record, so that a reader can tell what their pointers are and where they came from. */
#pragma once

#include "shim/call/call.h"

void pointers_before_call(struct call *call);
void pointers_after_call(struct call *call);

/* False if pointers_before_call() does nothing where the address map knows the call's addresses. */
bool pointers_need_more_than_map(const struct call_info *info);
