#include "base/map.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/allocate.h"

uint64_t hash_bytes(const void *data, size_t size)
{
    return XXH3_64bits(data, size);
}

uint64_t hash_pair(uint64_t first, uint64_t second)
{
    const uint64_t pair[] = {first, second};
    return XXH3_64bits(pair, sizeof pair);
}

static size_t home_of(const struct map *map, uint64_t key)
{
    return (size_t)(((key ^ key >> 32) * 0x9e3779b97f4a7c15U) >> 32) & (map->capacity - 1);
}

/* The entry that holds `key`, or the empty one where it would go. */
static struct map_entry *probe(const struct map *map, uint64_t key)
{
    size_t index = home_of(map, key);
    while (map->entries[index].value && map->entries[index].key != key)
        index = (index + 1) & (map->capacity - 1);
    return &map->entries[index];
}

void *map_get(const struct map *map, uint64_t key)
{
    return map->count ? probe(map, key)->value : NULL;
}

static bool grow(struct map *map)
{
    struct map larger = {.count = map->count, .capacity = map->capacity ? map->capacity * 2 : 16};
    larger.entries = reallocate(NULL, larger.capacity * sizeof *larger.entries);
    if (!larger.entries)
        return false;
    memset(larger.entries, 0, larger.capacity * sizeof *larger.entries);
    map_each (entry, map)
        *probe(&larger, entry->key) = *entry;
    free(map->entries);
    *map = larger;
    return true;
}

bool map_put(struct map *map, uint64_t key, void *value)
{
    if (map->count * 2 >= map->capacity && !grow(map))
        return false;
    struct map_entry *entry = probe(map, key);
    map->count += !entry->value;
    *entry = (struct map_entry){key, value};
    return true;
}

void *map_remove(struct map *map, uint64_t key)
{
    if (!map->count)
        return NULL;
    struct map_entry *entry = probe(map, key);
    void *value = entry->value;
    if (!value)
        return NULL;

    /* Pull later entries of the run back over the hole, so that probes need no tombstones. */
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(entry - map->entries);
    for (size_t next = (hole + 1) & mask; map->entries[next].value; next = (next + 1) & mask) {
        if (((next - home_of(map, map->entries[next].key)) & mask) >= ((next - hole) & mask)) {
            map->entries[hole] = map->entries[next];
            hole = next;
        }
    }
    map->entries[hole].value = NULL;
    map->count--;
    return value;
}

struct map_entry *map_next(const struct map *map, struct map_entry *after)
{
    for (size_t index = after ? (size_t)(after - map->entries) + 1 : 0; index < map->capacity; index++) {
        if (map->entries[index].value)
            return &map->entries[index];
    }
    return NULL;
}

void map_free(struct map *map)
{
    free(map->entries);
    *map = (struct map){0};
}
