#include "format/api/api.h"

#include <CL/cl_ext.h>
#include <cuda.h>

#include "format/api/constants.h"

/* No header names it. NVIDIA's driver gives it for any event of a context in which a kernel has faulted. */
#define NVIDIA_OPENCL_FAULT (-9999)

static const struct {
    const char *name;
    const struct constant_group *statuses;
} apis[API_COUNT] = {
    [API_NONE] = {"other", NULL},
    [API_OPENCL] = {"OpenCL", &opencl_statuses},
    [API_CUDA] = {"CUDA", &cuda_statuses},
    [API_HIP] = {"HIP", &hip_statuses},
    [API_NVRTC] = {"NVRTC", &nvrtc_statuses},
    [API_NVJITLINK] = {"nvJitLink", &nvjitlink_statuses},
    [API_HIPRTC] = {"hiprtc", &hiprtc_statuses},
    [API_OFFLOAD] = {"offload", NULL},
};

const char *api_name(enum api api)
{
    return apis[api < API_COUNT ? api : API_NONE].name;
}

const char *constant_name(const struct constant_group *group, int64_t value)
{
    for (size_t i = 0; group && i < group->count; i++) {
        if (group->constants[i].value == value)
            return group->constants[i].name;
    }
    return NULL;
}

const char *status_name(enum api api, int32_t status)
{
    return api < API_COUNT ? constant_name(apis[api].statuses, status) : NULL;
}

/* HIP took over CUDA's numbers for the statuses that matter here. */
static bool has_cuda_statuses(enum api api)
{
    return api == API_CUDA || api == API_HIP;
}

bool status_is_failure(enum api api, int32_t status)
{
    return status != 0 && !(has_cuda_statuses(api) && status == CUDA_ERROR_NOT_READY);
}

bool status_is_shortage(enum api api, int32_t status)
{
    if (api == API_OPENCL)
        return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY ||
               status == CL_INVALID_BUFFER_SIZE;
    return has_cuda_statuses(api) && status == CUDA_ERROR_OUT_OF_MEMORY;
}

bool status_says_no_gpu(enum api api, int32_t status)
{
    if (api == API_OPENCL)
        return status == CL_PLATFORM_NOT_FOUND_KHR || status == CL_INVALID_PLATFORM || status == CL_DEVICE_NOT_FOUND;
    return has_cuda_statuses(api) &&
           (status == CUDA_ERROR_NO_DEVICE || status == CUDA_ERROR_INVALID_DEVICE ||
            status == CUDA_ERROR_STUB_LIBRARY || status == CUDA_ERROR_SYSTEM_DRIVER_MISMATCH ||
            status == CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE ||
            (api == API_HIP && status == CUDA_ERROR_NOT_INITIALIZED));
}

bool status_is_fault(enum api api, int32_t status)
{
    if (api == API_OPENCL)
        return status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST || status == NVIDIA_OPENCL_FAULT;
    if (!has_cuda_statuses(api))
        return false;
    switch (status) {
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
        return true;
    default:
        return false;
    }
}
