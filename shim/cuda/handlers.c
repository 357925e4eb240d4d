#include "shim/call/handlers.h"

#include "shim/call/found.h"
#include "shim/code/modules.h"
#include "shim/cuda/cuda.h"

/* The CUDA runtime asks again before many a launch, so only a new answer is recorded. */
static void function_found(struct call *call)
{
    if (!call->failed)
        kernels_alias_and_record(call_output(call, FIELD_RESULT), call_argument(call, FIELD_KERNEL));
}

static const struct call_handler handlers[] = {
    {ACTION_FIND_FUNCTION, .after = found_function_wrap},
    {ACTION_INITIALISE, .before = cuda_initialising, .after = cuda_initialised},
    {ACTION_CREATE_CONTEXT, .after = cuda_initialised},
    {.name = "cuLogsRegisterCallback", .before = cuda_program_listens_to_log},
    {ACTION_LOAD_MODULE, .before = cuda_load_begins, .after = cuda_load_returned},
    {ACTION_LOAD_LIBRARY, .before = cuda_load_begins, .after = cuda_load_returned},
    {ACTION_UNLOAD, .after = module_unloaded},
    {ACTION_ALIAS_PROGRAM, .after = cuda_program_aliased},
    {ACTION_GET_KERNEL, .after = cuda_kernel_found},
    {ACTION_GET_ALL_KERNELS, .after = cuda_kernels_listed},
    {ACTION_ALIAS_KERNEL, .after = function_found},
    {ACTION_GET_GLOBAL, .after = module_global_found},
    {ACTION_LAUNCH, .before = cuda_launch_begins},
    {ACTION_ALLOCATE_DEVICE, .after = cuda_allocation_returned},
    {ACTION_ALLOCATE_MANAGED, .after = cuda_allocation_returned},
    {ACTION_CREATE_PHYSICAL, .after = cuda_allocation_returned},
    {ACTION_OPEN_IPC, .after = cuda_shared_memory_opened},
    {ACTION_INSTANTIATE_GRAPH, .after = cuda_graph_changed},
    {ACTION_UPDATE_GRAPH, .after = cuda_graph_changed},
    {0},
};

const struct api_support cuda_support = {handlers, cuda_driver_start};
