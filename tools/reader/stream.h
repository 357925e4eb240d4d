/* Finding the chunks of a trace file, and loading them. Nothing in the file is trusted. */
#pragma once

#include "base/array.h"
#include "base/bytes.h"
#include "format/trace/layout.h"

struct chunk {
    uint32_t journal, number, used;
    uint64_t offset;
    uint32_t stored_size;
    bool is_compressed;
    bool is_cut;   /* the file ends inside it */
    uint8_t *copy; /* of a chunk that may still be changing */
};

struct clock_pair {
    uint64_t tick, ns;
};

/* What one process wrote. */
struct stream {
    uint64_t id;
    int descriptor;
    ARRAY(struct chunk) chunks; /* by journal and number, each once */
    bool has_head;
    struct stream_status status;
    struct clock_pair earliest, latest;
    uint64_t horizon; /* records after this tick are left out, as a live writer's others may be missing by then */
    bool is_cut, is_live;
    unsigned damaged; /* places that could not be read */
};

struct trace_file {
    char *name;
    ARRAY(struct stream *) streams;
};

/* Indexes a file that can seek, and keeps its descriptor. Returns NULL, or why it is no usable trace (to be freed). */
char *trace_file_scan(struct trace_file *file, int descriptor);

struct chunk_contents {
    struct chunk_header header;
    struct bytes ticks, records;
};

/* The contents point into `buffer`. False if the chunk is damaged; a cut one gives what precedes the cut. */
bool chunk_load(const struct stream *stream, const struct chunk *chunk, uint8_t buffer[REGION_SIZE],
                struct chunk_contents *contents);

/* For contents that no writer makes. If a checksum vouches for them the trace is refused, and else they are damage. */
void chunk_passes_limit(struct stream *stream, const struct chunk *chunk, uint64_t limit, const char *unit);

/* Decodes up to `capacity` bytes of a frame; gives their count. *is_whole says that it ended, with a right checksum. */
size_t frame_decode(struct bytes frame, void *out, size_t capacity, bool *is_whole);

/* Reads as much as there is. */
size_t read_at(int descriptor, uint64_t offset, void *out, size_t size);
