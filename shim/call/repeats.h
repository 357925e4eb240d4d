/*
 * A loop makes the same launches again and again, with arguments of up to kilobytes. Copying and compressing those
 * would be most of what recording costs, so an entry that comes a second time is defined once, and then written as a
 * number. An entry is known by a hash, never 0: of its bytes, or of what it was made from.
 */
#pragma once

#include "shim/record/recorder.h"

enum {
    LONGEST_REPEAT = 8192,
    REPEAT_NUMBER_BITS = 12,
};

/*
 * In the order of their definitions, from 1, so a loop reads them front to back. Read without a lock. Invariant: a hash
 * enters only after its definition is in the trace, and never leaves or moves.
 */
extern struct repeat {
    uint64_t hash;
    uint32_t id;
    uint32_t next; /* a guess: the number of the one that came after it last time */
} repeats_defined[1 << REPEAT_NUMBER_BITS] DIRECT;

void repeats_start(void);

/* Of a launch's finished entry. 0 if it is too long, or so short that writing it costs less than this. */
uint64_t repeat_hash(const struct record_writer *entry);

/* The hash's number, or 0 if it is not defined. */
uint32_t repeat_search(uint64_t hash);

/* The hash's id, or 0 if it is not defined. A search waits for memory, so this guesses first. */
static inline uint32_t repeat_find(uint64_t hash)
{
    uint32_t *guess = &repeats_defined[this_thread.last_repeat].next;
    uint32_t number = __atomic_load_n(guess, __ATOMIC_ACQUIRE);
    if (UNLIKELY(repeats_defined[number].hash != hash)) {
        number = repeat_search(hash);
        if (!number)
            return 0;
        __atomic_store_n(guess, number, __ATOMIC_RELEASE);
    }
    this_thread.last_repeat = number;
    __builtin_prefetch(&repeats_defined[__atomic_load_n(&repeats_defined[number].next, __ATOMIC_RELAXED)]);
    return repeats_defined[number].id;
}

static inline struct record_writer repeat_record(uint8_t *buffer, size_t size, uint32_t id)
{
    struct record_writer record = record_begin(RECORD_REPEAT, buffer, size);
    record_put_number(&record, FIELD_ID, id);
    return record;
}

/* If that entry is defined, turns it into a RECORD_REPEAT and returns true. Takes a hash of 0 too. */
bool repeat_shorten(struct record_writer *entry, uint64_t hash);

/* Notes an entry that is not defined. True if it was seen before, and there is room to define it. */
bool repeat_is_due(uint64_t hash, size_t size);

/* Writes the definition, and shortens the entry. Neither happens if the size cap leaves no room. */
void repeat_define(struct record_writer *entry, uint64_t hash);
