/* Which API's folder handles which call. */
#pragma once

#include "shim/call/call.h"

/* What an API's folder gives the rest of the shim. */
struct api_support {
    const struct call_handler *handlers; /* ends with an empty one */
    void (*start)(void);                 /* once, at start-up; may be NULL */
};

void handlers_start(void);

/* NULL if the row says all there is to record. */
const struct call_handler *handler_for(const struct call_info *info);
