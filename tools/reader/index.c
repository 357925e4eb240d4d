#include "tools/reader/index.h"

#include "format/trace/record.h"
#include "tools/support/text.h"

enum {
    COPY_ATTEMPTS = 8
};

/* The writer only appends to a chunk, until it empties it and gives it the next number. */
bool index_copy_open_chunk(const struct stream *stream, struct chunk *chunk, struct chunk_header *header)
{
    chunk->copy = allocate_zeroed(chunk->stored_size);
    for (int attempt = 0; attempt < COPY_ATTEMPTS; attempt++) {
        struct chunk_header first = {0}, last = {0};
        /* One read may take a header's words in any order, so the one that counts lies between two others. */
        read_at(stream->descriptor, chunk->offset, &first, sizeof first);
        read_at(stream->descriptor, chunk->offset, header, sizeof *header);
        read_at(stream->descriptor, chunk->offset, chunk->copy, chunk->stored_size);
        read_at(stream->descriptor, chunk->offset, &last, sizeof last);
        if (memcmp(&first, header, offsetof(struct chunk_header, used)) == 0 && last.number == header->number &&
            last.used >= header->used) {
            memcpy(chunk->copy, header, sizeof *header);
            return true;
        }
    }
    free(chunk->copy);
    return false;
}

/* Of two alike, the fuller comes first, and then the one that the writer cannot reuse. */
static int compare_chunks(const void *left_pointer, const void *right_pointer)
{
    const struct chunk *left = left_pointer, *right = right_pointer;
    if (left->journal != right->journal)
        return left->journal < right->journal ? -1 : 1;
    if (left->number != right->number)
        return left->number < right->number ? -1 : 1;
    if (left->is_cut != right->is_cut)
        return left->is_cut ? 1 : -1;
    if (left->used != right->used)
        return left->used > right->used ? -1 : 1;
    return !left->copy - !right->copy;
}

static bool is_damaged(const struct stream *stream, const struct chunk *chunk)
{
    static uint8_t buffer[REGION_SIZE];
    struct chunk_contents contents;
    return !chunk_load(stream, chunk, buffer, &contents);
}

static bool is_damaged_frame(const struct stream *stream, const struct chunk *chunk)
{
    return chunk->is_compressed && !chunk->is_cut && is_damaged(stream, chunk);
}

void index_add(struct stream *stream, struct chunk chunk)
{
    if (chunk.used) {
        *array_push(&stream->chunks) = chunk;
    } else {
        stream->damaged += is_damaged_frame(stream, &chunk);
        free(chunk.copy);
    }
}

/* A kill during a seal leaves a chunk both sealed and open. Damage can give a chunk the number of a sound one. */
void index_sort(struct stream *stream)
{
    if (!stream->chunks.count)
        return;
    qsort(stream->chunks.items, stream->chunks.count, sizeof(struct chunk), compare_chunks);
    struct chunk *last = stream->chunks.items;
    for (struct chunk *chunk = last + 1; chunk < stream->chunks.items + stream->chunks.count; chunk++) {
        bool is_seen_again = chunk->offset == last->offset && chunk->stored_size == last->stored_size;
        if (chunk->journal != last->journal || chunk->number != last->number) {
            *++last = *chunk;
        } else if (!is_seen_again && is_damaged(stream, last)) {
            stream->damaged += is_damaged_frame(stream, last);
            free(last->copy); // NOLINT(clang-analyzer-unix.Malloc): no two chunks share a copy
            *last = *chunk;
        } else {
            stream->damaged += !is_seen_again && is_damaged_frame(stream, chunk);
            free(chunk->copy);
        }
    }
    stream->chunks.count = (size_t)(last - stream->chunks.items) + 1;
}

uint64_t index_last_tick(const struct stream *stream)
{
    static uint8_t buffer[REGION_SIZE];
    uint64_t latest = 0;
    array_each (chunk, &stream->chunks) {
        struct chunk_contents contents;
        bool is_last = chunk + 1 == stream->chunks.items + stream->chunks.count || chunk[1].journal != chunk->journal;
        if (!is_last || !chunk_load(stream, chunk, buffer, &contents))
            continue;
        uint64_t tick = contents.header.tick;
        while (contents.ticks.size)
            tick += varint_read(&contents.ticks);
        latest = tick > latest ? tick : latest;
    }
    return latest;
}
