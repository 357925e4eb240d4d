/* The calls that this thread is inside. Private to this folder. */
#pragma once

#include <stdint.h>

enum {
    DEEPEST_NESTING = 8
};

/* The frames are only compared, never followed: an exception or longjmp may have ended them unseen. */
extern __thread struct nesting {
    unsigned depth;
    uint16_t calls[DEEPEST_NESTING];
    uintptr_t frames[DEEPEST_NESTING];
} nesting __attribute__((tls_model("initial-exec")));
