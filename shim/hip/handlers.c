#include "shim/call/handlers.h"

const struct api_support hip_support;
