/*
 * A loop makes the same launches again and again, with arguments of up to kilobytes. Compressing those would be half of
 * what recording costs, so an entry that comes a second time is defined once, and then written as a number.
 */
#pragma once

#include "format/trace/record.h"

enum {
    SHORTEST_REPEAT = 96 /* a shorter entry costs less to write than to look up */
};

void repeats_start(void);

/* Of a launch's finished entry. 0 if it is too short. */
uint64_t repeat_hash(const struct record_writer *entry);

/* If that entry is defined, turns it into a RECORD_REPEAT and returns true. */
bool repeat_shorten(struct record_writer *entry, uint64_t hash);

/* Notes an entry that is not defined. True if it was seen before, and there is room to define it. */
bool repeat_is_due(uint64_t hash);

/* Writes the definition, and shortens the entry. Neither happens if the size cap leaves no room. */
void repeat_define(struct record_writer *entry, uint64_t hash);
