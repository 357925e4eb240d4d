#include "shim/call/handlers.h"

extern const struct api_support opencl_support, cuda_support;

static const struct api_support *const supports[API_COUNT] = {
    [API_OPENCL] = &opencl_support,
    [API_CUDA] = &cuda_support,
};

void handlers_start(void)
{
    for (int api = 0; api < API_COUNT; api++) {
        if (supports[api] && supports[api]->start)
            supports[api]->start();
    }
}

const struct call_handler *handler_for(const struct call_info *info)
{
    const struct call_handler *by_action = NULL;
    const struct call_handler *handler = supports[info->api] ? supports[info->api]->handlers : NULL;
    for (; handler && (handler->before || handler->after); handler++) {
        if (handler->name && strcmp(handler->name, info->name) == 0)
            return handler;
        if (!handler->name && handler->action == info->action)
            by_action = handler;
    }
    return by_action;
}
