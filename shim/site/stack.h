/* The calling thread's native stack. backtrace() will not do, since it loads libgcc_s into the program. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/*
 * Gives the return addresses from `caller` outwards, without the shim's, and their count. The first in code without
 * unwind tables, such as a JIT's, is the last. Call it inside with_objects().
 */
size_t stack_walk(const void *caller, uint64_t *addresses, size_t capacity);
