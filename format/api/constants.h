/* The groups of named constants that rows of the call table refer to. */
#pragma once

#include "format/api/api.h"

extern const struct constant_group opencl_statuses, opencl_device_types, opencl_memory_flags, opencl_map_flags,
    opencl_queue_properties, opencl_queries;
extern const struct constant_group cuda_statuses, cuda_function_attributes, cuda_stream_flags, cuda_host_flags,
    cuda_jit_inputs;
extern const struct constant_group hip_statuses, hip_copy_kinds;
extern const struct constant_group nvrtc_statuses, nvjitlink_statuses, hiprtc_statuses;
