/* The one hash map: 64-bit keys to non-NULL pointers. All zeros is an empty map; it does not own the values. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map_entry {
    uint64_t key;
    void *value;
};

struct map {
    struct map_entry *entries;
    size_t count, capacity;
};

void *map_get(const struct map *map, uint64_t key);

/* Adds or replaces. False without memory. */
bool map_put(struct map *map, uint64_t key, void *value);

/* Returns the value that was there, or NULL. */
void *map_remove(struct map *map, uint64_t key);

void map_free(struct map *map);

/* Visits entries in no particular order. The map must not change meanwhile. */
#define map_each(entry, map) for (struct map_entry *entry = map_next(map, NULL); entry; entry = map_next(map, entry))
struct map_entry *map_next(const struct map *map, struct map_entry *after);

/* Keys for things that are not one number. */
uint64_t hash_bytes(const void *data, size_t size);
uint64_t hash_pair(uint64_t first, uint64_t second);
