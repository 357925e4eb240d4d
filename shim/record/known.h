/* A hash map of words that threads share, for what the shim must remember between calls. All zeros is empty. */
#pragma once

#include <pthread.h>

#include "base/map.h"

struct known {
    pthread_mutex_t lock;
    struct map map;
};

/* 0 if absent. */
uintptr_t known_get(struct known *known, uint64_t key);

/* Returns the value that was there, or 0. A value of 0 removes the key. */
uintptr_t known_put(struct known *known, uint64_t key, uintptr_t value);

/* Empties it without freeing anything: in a forked child, where another thread may have been changing it. */
void known_reset(struct known *known);
