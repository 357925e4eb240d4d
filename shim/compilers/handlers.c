#include "shim/call/handlers.h"

const struct api_support compiler_support;
