/* The argument bytes of a launch, in the two ways that CUDA and HIP take them. */
#pragma once

#include "shim/call/kernels.h"

/*
 * Adds FIELD_ARGUMENTS from `list`, an array of pointers to the values, or else from `extra`. `kernel` may be NULL.
 * Returns the bytes, for the address map.
 */
struct bytes launch_arguments_record(struct record_writer *record, const struct kernel *kernel, uintptr_t list,
                                     uintptr_t extra);
