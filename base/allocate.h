/*
 * The allocator behind the shared containers. Each program defines it: the tools stop with a message when memory
 * runs out, while the shim gets NULL and carries on without the fact that it wanted to keep.
 */
#pragma once

#include <stddef.h>

/* Like realloc(); the result is released with free(). */
void *reallocate(void *memory, size_t size);
