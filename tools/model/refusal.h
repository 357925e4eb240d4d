/* What is known about a call that was refused, beyond its own arguments. */
#pragma once

#include "tools/model/build.h"

/* A handle that the call was given, and the context in which it was made. */
struct owned_handle {
    const char *role; /* "the kernel", "the queue" */
    uint64_t handle, context;
    uint64_t made_by; /* the number of a call */
};

struct refusal {
    struct limits limits;
    const struct device *device;  /* HIP's current one, which has the limits; may be NULL */
    uint32_t thread_with_context; /* another thread that had a CUDA context current, or 0 */
    char *kernel_names;           /* of an OpenCL program, between semicolons; NULL if unknown */
    ARRAY(struct owned_handle) handles;
};

/* A compiler's cache or temporary folder that had no room when a build began. */
struct full_folder {
    char *path;
    uint32_t thread;
    uint64_t position;
};

/* Never NULL: an empty one if nothing is known. */
const struct refusal *refusal_of(const struct process *process, const struct call *call);
