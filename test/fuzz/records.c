/*
 * Fuzzes the model, the rules and the output. The input is a row of records, which goes to the reader as a bare chunk.
 * Mutations keep to the records' bounds, since a wrong length would hide all that follows it.
 */
#include <stdlib.h>

#include "base/map.h"
#include "format/trace/layout.h"
#include "format/trace/record.h"
#include "test/fuzz/fuzz.h"
#include "test/fuzz/invoke.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct {
        struct chunk_header head;
        struct stream_status status;
        struct chunk_header chunk;
        uint8_t records[MAX_CHUNK_SIZE - sizeof(struct chunk_header)];
    } file;
    if (size > sizeof file.records)
        return 0;
    uint64_t choices = hash_bytes(data, size);
    file.head = file.chunk = (struct chunk_header){.magic = CHUNK_MAGIC, .version = TRACE_VERSION};
    file.head.kind = CHUNK_HEAD;
    file.head.size = sizeof file.head + sizeof file.status;
    file.status = (struct stream_status){.end = choices & 3, .end_value = choices >> 2 & 1, .dropped = choices & 8};
    file.chunk.kind = CHUNK_RECORDS;
    file.chunk.records_offset = sizeof file.chunk;
    file.chunk.size = (uint32_t)(sizeof file.chunk + size);
    file.chunk.used = chunk_used(0, (uint32_t)size);
    memcpy(file.records, data, size);
    invoke_report((struct bytes){(const uint8_t *)&file, file.head.size + file.chunk.size}, (unsigned)(choices >> 8));
    return 0;
}

/* Up to `most` whole records, from a random one on. */
static struct bytes pick_records(struct bytes all, unsigned most, unsigned *seed)
{
    enum record_type type;
    struct bytes fields, rest = all;
    unsigned count = 0;
    while (record_next(&rest, &type, &fields))
        count++;
    for (unsigned skipped = (unsigned)rand_r(seed) % (count + 1); skipped; skipped--)
        record_next(&all, &type, &fields);
    rest = all;
    for (unsigned taken = most ? 1 + (unsigned)rand_r(seed) % most : 0; taken; taken--)
        record_next(&rest, &type, &fields);
    return (struct bytes){all.data, all.size - rest.size};
}

/* Gives the new size; without room, nothing changes. */
static size_t replace(uint8_t *data, size_t size, size_t capacity, struct bytes old, struct bytes new)
{
    size_t start = (size_t)(old.data - data);
    if (size - old.size + new.size > capacity)
        return size;
    memmove(data + start + new.size, old.data + old.size, size - start - old.size);
    memcpy(data + start, new.data, new.size);
    return size - old.size + new.size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    enum {
        GROWTH = 32
    };
    static uint8_t copy[2 * REGION_SIZE];
    struct bytes all = {data, size};
    int way = rand_r(&seed) % 10;
    struct bytes picked = pick_records(all, way < 2 ? 8 : 1, &seed);
    if (!picked.size || way == 2)
        return LLVMFuzzerMutate(data, size, capacity);
    memcpy(copy, picked.data, picked.size);
    if (way == 0)
        return replace(data, size, capacity, picked, (struct bytes){copy, 0});
    if (way == 1)
        return replace(data, size, capacity, pick_records(all, 0, &seed), (struct bytes){copy, picked.size});

    struct record_writer record = record_begin(copy[0], copy, sizeof copy);
    size_t fields = picked.size - RECORD_HEADER_SIZE;
    record.at += LLVMFuzzerMutate(record.at, fields, fields + GROWTH);
    return replace(data, size, capacity, picked, record_finish(&record));
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second, size_t second_size,
                                 uint8_t *out, size_t capacity, unsigned seed)
{
    size_t size = first_size < capacity ? first_size : capacity;
    memcpy(out, first, size);
    return replace(out, size, capacity, pick_records((struct bytes){out, size}, 0, &seed),
                   pick_records((struct bytes){second, second_size}, 16, &seed));
}
