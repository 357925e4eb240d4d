#include "shim/call/handlers.h"

const struct api_support offload_support;
