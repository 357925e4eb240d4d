#include "shim/call/handlers.h"

#include "shim/cuda/cuda.h"
#include "shim/cuda/images.h"

static void start(void)
{
    cuda_driver_start();
    images_start();
}

static void kernel_aliased(struct call *call)
{
    if (!call->failed)
        kernels_alias(call_output(call, FIELD_RESULT), call_argument(call, FIELD_KERNEL));
}

static const struct call_handler handlers[] = {
    {ACTION_FIND_FUNCTION, .after = cuda_wrap_found_function},
    {ACTION_INITIALISE, .before = cuda_initialising, .after = cuda_initialised},
    {ACTION_CREATE_CONTEXT, .after = cuda_initialised},
    {.name = "cuLogsRegisterCallback", .before = cuda_program_listens_to_log},
    {ACTION_LOAD_MODULE, .before = cuda_load_begins, .after = cuda_load_returned},
    {ACTION_LOAD_LIBRARY, .before = cuda_load_begins, .after = cuda_load_returned},
    {ACTION_UNLOAD, .after = cuda_unloaded},
    {ACTION_ALIAS_PROGRAM, .after = cuda_program_aliased},
    {ACTION_GET_KERNEL, .after = cuda_kernel_found},
    {ACTION_GET_ALL_KERNELS, .after = cuda_kernels_listed},
    {ACTION_ALIAS_KERNEL, .after = kernel_aliased},
    {ACTION_GET_GLOBAL, .after = cuda_global_found},
    {ACTION_LAUNCH, .before = cuda_launch_begins},
    {ACTION_INSTANTIATE_GRAPH, .after = cuda_graph_changed},
    {ACTION_UPDATE_GRAPH, .after = cuda_graph_changed},
    {0},
};

const struct api_support cuda_support = {handlers, start};
