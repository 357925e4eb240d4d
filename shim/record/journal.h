/*
 * A journal is one writer's numbered series of chunks. The chunk being written is a mapped part of the trace file, so
 * a record is safe from a kill as soon as it is appended. One thread at a time may use a journal.
 */
#pragma once

#include "format/trace/record.h"
#include "shim/record/clock.h"
#include "shim/record/regions.h"

/* Together with a frame's overhead these fit a region, even if nothing compresses. */
enum {
    TICK_SPACE = 14 * 1024,
    RECORD_SPACE = 48 * 1024,
};

enum journal_backing {
    BACKING_MEMORY, /* there is no file yet */
    BACKING_MAPPED,
    BACKING_WRITTEN, /* a copy in memory, and plain writes to the file */
};

struct journal {
    struct chunk_header *chunk;
    uint32_t tick_bytes, record_bytes, events;
    uint32_t thread;
    uint64_t tick;
    enum retention retention, usual_retention;
    enum journal_backing backing;
    uint64_t offset; /* of its slot in the file */
    struct journal *next;
};

/* Starts a journal in memory. False without memory. */
bool journal_start(struct journal *journal, uint64_t stream, uint32_t number, enum retention retention);
void journal_release(struct journal *journal);

/* Empties the chunk, as the next of the series. */
void journal_restart_chunk(struct journal *journal);

/* Appends a record at `tick` or at the journal's last tick, whichever is later. False if recording has stopped. */
bool journal_append(struct journal *journal, struct bytes record, uint32_t thread, uint64_t tick);
