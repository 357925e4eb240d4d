/* The OpenACC and OpenMP runtimes that a process called. Everything here is owned by the model. */
#pragma once

#include "tools/model/call.h"

/* GCC's numbers for the kinds of device, which its images carry too. */
enum offload_device_type {
    OFFLOAD_HOST = 2,
    OFFLOAD_NVIDIA = 5,
    OFFLOAD_RADEON = 8,
};

/* A program or library that calls a runtime. */
struct offload_user {
    const struct library *library;
    ARRAY(const char *) calls; /* each name once */
};

/* One loaded copy of a runtime. */
struct offload_runtime {
    const struct library *library;
    ARRAY(struct offload_user) users;
    uint64_t image_types;            /* a bit for each offload_device_type that code was registered for */
    bool host_is_chosen;             /* by a call; what follows it is not meant for a device */
    const struct call *first_work;   /* that was meant for a device, or NULL */
    const struct call *first_region; /* OpenMP's first target region that was, or NULL */
    const struct call *host_result;  /* the first that returned a host pointer unchanged, or NULL */
};
