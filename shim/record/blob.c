#include "shim/record/blob.h"

#include "shim/record/known.h"
#include "shim/record/recorder.h"
#include "shim/record/settings.h"
#include "shim/record/store.h"

enum {
    PART_SIZE = 11 * 1024, /* four fill a chunk */
    PART_OVERHEAD = 64,
    LONGEST_INLINE = 256,
};

static struct known stored;
static uint32_t last_id;

static void forget(void)
{
    known_reset(&stored);
}

void blob_start(void)
{
    recorder_on_fork(forget);
}

/* One blob may not push everything else out of the trace: past half of the cap, only its start is kept. */
static void write_parts(uint32_t id, struct bytes contents, enum retention retention)
{
    uint8_t *buffer = malloc(PART_SIZE + PART_OVERHEAD);
    size_t kept =
        contents.size < settings.max_size / 2 || retention == RETAIN_CAPTURED ? contents.size : settings.max_size / 2;
    for (size_t offset = 0; buffer && (offset < kept || offset == 0); offset += PART_SIZE) {
        struct record_writer part = record_begin(RECORD_BLOB_PART, buffer, PART_SIZE + PART_OVERHEAD);
        record_put_number(&part, FIELD_ID, id);
        record_put_number(&part, FIELD_SIZE, contents.size);
        record_put_number(&part, FIELD_OFFSET, offset);
        size_t size = kept - offset < PART_SIZE ? kept - offset : PART_SIZE;
        record_put_bytes(&part, FIELD_DATA, (struct bytes){size ? contents.data + offset : NULL, size});
        recorder_write(&part, retention);
    }
    free(buffer);
}

uint32_t blob_store(struct bytes contents)
{
    uint64_t key = hash_pair(hash_bytes(contents.data, contents.size), contents.size);
    uint32_t id = (uint32_t)known_get(&stored, key);
    if (id)
        return id;
    id = __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);
    write_parts(id, contents, RETAIN_KEPT);
    /* A blob that the size cap may evict must be stored again by its next user. */
    if (store_has_lasting_room())
        known_put(&stored, key, id);
    return id;
}

bool blob_would_last(size_t size)
{
    return size <= settings.max_size / 2 && store_has_lasting_room();
}

uint32_t blob_store_captured(struct bytes contents)
{
    uint32_t id = __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);
    write_parts(id, contents, RETAIN_CAPTURED);
    return id;
}

void record_put_content(struct record_writer *writer, enum field field, struct bytes contents)
{
    if (contents.size <= LONGEST_INLINE && (size_t)(writer->end - writer->at) > contents.size + PART_OVERHEAD)
        record_put_bytes(writer, field, contents);
    else
        record_put_stored(writer, field, contents);
}

void record_put_string(struct record_writer *writer, enum field field, const char *text)
{
    if (text)
        record_put_content(writer, field, bytes_of(text));
}
