/*
 * The trace file's space. After its head, a file is a row of equal regions. Each is either a slot, the raw frame that
 * a journal is writing, or a pack of sealed frames. Functions return false with errno set. The store's lock covers
 * them.
 */
#pragma once

#include "base/array.h"
#include "format/trace/layout.h"
#include "shim/record/file.h"

/* What gives way at the size cap. Each class has a share of the cap, and past it counts as routine. */
enum retention {
    RETAIN_ROUTINE,
    RETAIN_KEPT,   /* builds, libraries, sources */
    RETAIN_PINNED, /* failures, and definitions that later records need */
    RETAIN_SLOT,
    RETAIN_CAPTURED, /* has a cap of its own, and takes nothing from this one */
};

struct region {
    enum retention retention;
    uint32_t used;   /* bytes of frames in a pack */
    uint32_t events; /* in those frames */
    uint32_t next;   /* the next younger routine pack, as an index plus one */
};

struct trace_head {
    uint8_t frame[RAW_FRAME_HEADER_SIZE];
    struct chunk_header chunk;
    struct stream_status status;
};

struct regions {
    struct file file;
    struct trace_head head;
    ARRAY(struct region) all;
    size_t limit;
    size_t slots, lasting_packs, captured_packs;
    uint64_t routine_packs;                                    /* ever begun */
    uint32_t oldest, youngest, filling_kept, filling_captured; /* indexes plus one; 0 for none */
};

static inline uint64_t region_offset(size_t index)
{
    return sizeof(struct trace_head) + (uint64_t)index * REGION_SIZE;
}

bool regions_write_head(struct regions *regions);

/* Whether a sealed chunk of this class would still be safe from eviction. */
bool regions_can_retain(const struct regions *regions, enum retention retention);

/* Appends a frame to a pack. `frame` is a buffer of REGION_SIZE bytes, of which those after `size` are overwritten. */
bool regions_add_frame(struct regions *regions, uint8_t *frame, size_t size, enum retention retention, uint32_t events);

/* Turns a region into a slot with these REGION_SIZE bytes, and gives its offset. */
bool regions_add_slot(struct regions *regions, const uint8_t *contents, uint64_t *offset);
