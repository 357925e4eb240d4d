#include "shim/call/handlers.h"

#include "base/array.h"

extern const struct api_support opencl_support, cuda_support, hip_support, compiler_support, offload_support;

static const struct {
    const struct call_table *table;
    const struct api_support *support;
} supports[] = {
    {&opencl_calls, &opencl_support},     {&cuda_calls, &cuda_support},       {&hip_calls, &hip_support},
    {&compiler_calls, &compiler_support}, {&offload_calls, &offload_support},
};

void handlers_start(void)
{
    for (size_t i = 0; i < COUNT_OF(supports); i++) {
        if (supports[i].support->start)
            supports[i].support->start();
    }
}

static const struct call_handler *handlers_of(const struct call_info *info)
{
    for (size_t i = 0; i < COUNT_OF(supports); i++) {
        if ((uintptr_t)info - (uintptr_t)supports[i].table->rows < supports[i].table->count * sizeof *info)
            return supports[i].support->handlers;
    }
    return NULL;
}

const struct call_handler *handler_for(const struct call_info *info)
{
    const struct call_handler *by_action = NULL;
    for (const struct call_handler *handler = handlers_of(info); handler && (handler->before || handler->after);
         handler++) {
        if (handler->name && strcmp(handler->name, info->name) == 0)
            return handler;
        if (!handler->name && handler->action == info->action)
            by_action = handler;
    }
    return by_action;
}
