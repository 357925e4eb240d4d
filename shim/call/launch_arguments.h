/* The argument bytes of a launch, in the two ways that CUDA and HIP take them. */
#pragma once

#include "shim/call/kernels.h"

/*
 * Adds FIELD_ARGUMENTS from `list`, an array of pointers to the values, or else from `extra`. `kernel` may be NULL.
 */
struct launch_arguments launch_arguments_record(struct record_writer *record, const struct kernel *kernel,
                                                uintptr_t list, uintptr_t extra);

/* Gives the address map each word that may be a pointer. */
void launch_arguments_note(struct launch_arguments arguments);

/* The part of an argument's value that starts at an aligned word. No pointer spans two arguments. */
static inline struct bytes launch_argument_words(const uint8_t *value, struct image_parameter parameter)
{
    size_t lead = -parameter.offset % sizeof(uint64_t);
    return lead < parameter.size ? (struct bytes){value + lead, parameter.size - lead} : (struct bytes){0};
}
