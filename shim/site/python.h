/* The calling thread's Python stack. */
#pragma once

#include "base/bytes.h"

struct python_frame {
    const char *file, *function;
    uint32_t line;
};

/*
 * Visits the innermost few frames, and then the first few in the program's own scripts. A frame's strings last for its
 * visit. Visits none without a supported, running CPython that knows this thread. Call it inside with_objects().
 */
void python_walk(void (*visit)(void *context, const struct python_frame *frame), void *context);
