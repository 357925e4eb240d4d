/* The functions that cuGetProcAddress and hipGetProcAddress hand out. */
#pragma once

#include "shim/call/call.h"

/* A handler for after such a call: replaces the function by its wrapper, if it is one that is traced. */
void found_function_wrap(struct call *call);
