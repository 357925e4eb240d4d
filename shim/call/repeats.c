/* Invariant: a hash enters the table only after its definition is in the trace, and never leaves or moves. */
#include "shim/call/repeats.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/map.h"
#include "shim/record/recorder.h"
#include "shim/record/settings.h"
#include "shim/record/store.h"

enum {
    SLOTS = 8192,
    MOST_DEFINED = SLOTS / 2,
    LONGEST_REPEAT = 8192,
    SHARE_OF_CAP = 32,
    MOST_BYTES = 4 << 20,
};

static struct {
    pthread_mutex_t lock;
    size_t count, bytes;
    bool is_full;
    uint64_t defined[SLOTS]; /* a definition's id is its place here */
    uint32_t seen[SLOTS];
} repeats;

/* A child that never launches should not pay for copies of these pages. */
static void forget(void)
{
    if (repeats.count || repeats.is_full)
        memset(repeats.defined, 0, sizeof repeats.defined);
    pthread_mutex_init(&repeats.lock, NULL);
    repeats.count = repeats.bytes = 0;
    repeats.is_full = false;
}

void repeats_start(void)
{
    recorder_on_fork(forget);
}

static struct bytes fields_of(const struct record_writer *entry)
{
    return (struct bytes){entry->start + RECORD_HEADER_SIZE, (size_t)(entry->at - entry->start) - RECORD_HEADER_SIZE};
}

uint64_t repeat_hash(const struct record_writer *entry)
{
    struct bytes fields = fields_of(entry);
    return fields.size >= SHORTEST_REPEAT && fields.size <= LONGEST_REPEAT ? hash_bytes(fields.data, fields.size) : 0;
}

/* The place that has this hash, or the empty one where it would go. */
static size_t place_of(uint64_t hash, bool *is_there)
{
    for (size_t place = hash % SLOTS;; place = (place + 1) % SLOTS) {
        uint64_t found = __atomic_load_n(&repeats.defined[place], __ATOMIC_ACQUIRE);
        *is_there = found == hash;
        if (*is_there || !found)
            return place;
    }
}

bool repeat_shorten(struct record_writer *entry, uint64_t hash)
{
    bool is_defined = false;
    size_t id = hash ? place_of(hash, &is_defined) : 0;
    if (is_defined) {
        *entry = record_begin(RECORD_REPEAT, entry->start, (size_t)(entry->end - entry->start));
        record_put_number(entry, FIELD_ID, id);
    }
    return is_defined;
}

bool repeat_is_due(uint64_t hash)
{
    if (!hash || __atomic_load_n(&repeats.is_full, __ATOMIC_RELAXED))
        return false;
    uint32_t *seen = &repeats.seen[hash % SLOTS], mark = (uint32_t)(hash >> 32);
    if (__atomic_load_n(seen, __ATOMIC_RELAXED) == mark)
        return true;
    __atomic_store_n(seen, mark, __ATOMIC_RELAXED);
    return false;
}

static bool write_definition(struct bytes fields, size_t id)
{
    size_t size = fields.size + 32;
    uint8_t *buffer = malloc(size);
    if (!buffer)
        return false;
    struct record_writer record = record_begin(RECORD_REPEATED, buffer, size);
    record_put_number(&record, FIELD_ID, id);
    record_put_bytes(&record, FIELD_DATA, fields);
    recorder_write(&record, RETAIN_PINNED);
    free(buffer);
    return true;
}

void repeat_define(struct record_writer *entry, uint64_t hash)
{
    struct bytes fields = fields_of(entry);
    pthread_mutex_lock(&repeats.lock);
    bool is_defined;
    size_t place = place_of(hash, &is_defined), bytes = repeats.bytes + fields.size;
    if (repeats.count == MOST_DEFINED || bytes > MOST_BYTES || bytes > settings.max_size / SHARE_OF_CAP ||
        !store_has_lasting_room()) {
        __atomic_store_n(&repeats.is_full, true, __ATOMIC_RELAXED);
    } else if (!is_defined && write_definition(fields, place)) {
        repeats.count++;
        repeats.bytes = bytes;
        __atomic_store_n(&repeats.defined[place], hash, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&repeats.lock);
    repeat_shorten(entry, hash);
}
