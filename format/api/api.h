/* The APIs that are traced, and the names of their constants. All strings are static. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* These numbers are part of the trace format. */
enum api {
    API_NONE = 0, /* a compiler run as a child process; a call from a newer release */
    API_OPENCL = 1,
    API_CUDA = 2,
    API_HIP = 3,
    API_NVRTC = 4,
    API_NVJITLINK = 5,
    API_HIPRTC = 6,
    API_OFFLOAD = 7,
    API_COUNT,
};

/* "OpenCL", "CUDA", ... */
const char *api_name(enum api api);

/* "CL_BUILD_PROGRAM_FAILURE", or NULL for a code that is not known. */
const char *status_name(enum api api, int32_t status);

/* Whether a status reports a failure. "Not ready" is an answer, not a failure. */
bool status_is_failure(enum api api, int32_t status);

/* Whether a status says that device code faulted earlier, whichever call reports it. */
bool status_is_fault(enum api api, int32_t status);

/* Whether a status says that there was not enough memory. */
bool status_is_shortage(enum api api, int32_t status);

struct constant {
    int64_t value;
    const char *name;
};

struct constant_group {
    const struct constant *constants;
    size_t count;
    bool are_bits;
};

/* NULL if the group has no such value. */
const char *constant_name(const struct constant_group *group, int64_t value);

/* Whether it may mean that the driver could not start, or has no such device. */
bool status_says_no_gpu(enum api api, int32_t status);
