#include "shim/record/known.h"

#include <string.h>

uintptr_t known_get(struct known *known, uint64_t key)
{
    pthread_mutex_lock(&known->lock);
    uintptr_t value = (uintptr_t)map_get(&known->map, key);
    pthread_mutex_unlock(&known->lock);
    return value;
}

uintptr_t known_put(struct known *known, uint64_t key, uintptr_t value)
{
    pthread_mutex_lock(&known->lock);
    uintptr_t before = (uintptr_t)map_remove(&known->map, key);
    if (value)
        map_put(&known->map, key, (void *)value);
    pthread_mutex_unlock(&known->lock);
    return before;
}

void known_reset(struct known *known)
{
    memset(known, 0, sizeof *known);
}
