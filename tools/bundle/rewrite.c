#include "tools/bundle/rewrite.h"

#include "tools/bundle/carry.h"
#include "tools/bundle/writer.h"

enum {
    PART_SIZE = 15 * 1024,
    VITAL_FACTOR = 1024,
};

struct rewrite {
    const struct survey *survey;
    const struct plan *plan;
    struct tally *tally;
    struct writer *writer;
    struct event event;
    uint64_t last_blob;
    uint8_t buffer[MAX_RECORD_SIZE];
};

static void put_fields(struct rewrite *rewrite, enum record_type type, struct bytes fields,
                       struct record_writer *record);

/* A blob without any of its bytes reads like one that the size cap cut short. */
static void write_blob(struct rewrite *rewrite, uint64_t id, uint64_t size, struct bytes contents)
{
    static uint8_t buffer[PART_SIZE + 64];
    for (size_t offset = 0; offset < contents.size || offset == 0; offset += PART_SIZE) {
        struct record_writer part = record_begin(RECORD_BLOB_PART, buffer, sizeof buffer);
        size_t left = contents.size - offset;
        record_put_number(&part, FIELD_ID, id);
        record_put_number(&part, FIELD_SIZE, size);
        record_put_number(&part, FIELD_OFFSET, offset);
        if (left)
            record_put_bytes(&part, FIELD_DATA,
                             (struct bytes){contents.data + offset, left < PART_SIZE ? left : PART_SIZE});
        writer_add(rewrite->writer, &rewrite->event, record_finish(&part));
    }
}

// NOLINTNEXTLINE(misc-no-recursion): an entry holds no record
static void transform(struct rewrite *rewrite, unsigned content, struct bytes bytes, struct text *out)
{
    if (!(content & CONTENT_RECORD)) {
        censor_apply(&rewrite->plan->censor, rewrite->survey, content, bytes, out);
        return;
    }
    uint8_t *buffer = allocate_zeroed(MAX_RECORD_SIZE);
    struct record_writer record = record_begin(RECORD_ENTER, buffer, MAX_RECORD_SIZE);
    put_fields(rewrite, RECORD_ENTER, bytes, &record);
    text_add_bytes(out, (struct bytes){buffer + RECORD_HEADER_SIZE, record_finish(&record).size - RECORD_HEADER_SIZE});
    free(buffer);
}

/* "python app.py" may be one word, where a program has retitled itself. */
static struct bytes program_alone(struct bytes word)
{
    const uint8_t *blank = word.size ? memchr(word.data, ' ', word.size) : NULL;
    return (struct bytes){word.data, blank ? (size_t)(blank - word.data) : word.size};
}

// NOLINTNEXTLINE(misc-no-recursion)
static void put_bytes(struct rewrite *rewrite, enum content content, struct value value, struct record_writer *record)
{
    if (content == CONTENT_CODE && !rewrite->plan->keeps_code) {
        write_blob(rewrite, --rewrite->last_blob, value.bytes.size, (struct bytes){0});
        record_put_blob(record, value.field, (uint32_t)rewrite->last_blob);
    } else if (censor_concerns(&rewrite->plan->censor, content)) {
        struct text shown = {0};
        transform(rewrite, content, value.bytes, &shown);
        record_put_bytes(record, value.field, text_bytes(&shown));
        text_free(&shown);
    } else {
        record_put_bytes(record, value.field, value.bytes);
    }
}

// NOLINTNEXTLINE(misc-no-recursion)
static void put_fields(struct rewrite *rewrite, enum record_type type, struct bytes fields,
                       struct record_writer *record)
{
    size_t words = 0;
    record_each (value, fields) {
        bool is_redacted = type == RECORD_PROCESS && value.field == FIELD_COMMAND && rewrite->plan->censor.names;
        if (!field_name(value.field) || (is_redacted && words++))
            continue;
        if (is_redacted)
            value.bytes = program_alone(value.bytes);
        if (value.kind == VALUE_NUMBER)
            record_put_number(record, value.field, value.number);
        else if (value.kind == VALUE_BLOB)
            record_put_blob(record, value.field, (uint32_t)value.number);
        else
            put_bytes(rewrite, content_of(type, fields, value.field), value, record);
    }
}

static void copy_record(struct rewrite *rewrite)
{
    const struct event *event = &rewrite->event;
    struct bytes whole = {event->fields.data - RECORD_HEADER_SIZE, event->fields.size + RECORD_HEADER_SIZE};
    writer_add(rewrite->writer, event, whole);
}

static bool is_too_large(const struct rewrite *rewrite, const struct blob *blob)
{
    uint64_t size = blob_size(blob);
    return (map_get(&rewrite->survey->vital_blobs, (uintptr_t)blob) ? size / VITAL_FACTOR : size) >
           rewrite->plan->largest_blob;
}

/* A blob that changes is written whole, in the place of its first part. */
static void rewrite_blob_part(struct rewrite *rewrite)
{
    const struct plan *plan = rewrite->plan;
    struct bytes fields = rewrite->event.fields;
    uint64_t id = record_number(fields, FIELD_ID);
    bool is_first = record_number(fields, FIELD_OFFSET) == 0;
    const struct blob *blob = blob_numbered(rewrite->survey->process, id);
    unsigned content = survey_blob_content(rewrite->survey, id, rewrite->event.journal);
    if (content & CONTENT_UNKNOWN && censor_is_active(&plan->censor))
        return;
    if (content == CONTENT_MEMORY) {
        *(plan->keeps_memory ? &rewrite->tally->memory_bytes : &rewrite->tally->lost_memory_bytes) +=
            record_find(fields, FIELD_DATA).bytes.size;
        if (plan->keeps_memory)
            copy_record(rewrite);
        return;
    }

    bool is_withheld = content & CONTENT_CODE && !plan->keeps_code;
    if (is_withheld || (content & (CONTENT_CODE | CONTENT_MESSAGE | CONTENT_UNKNOWN) && is_too_large(rewrite, blob))) {
        rewrite->tally->lost_blobs += is_first && !is_withheld;
        if (is_first)
            write_blob(rewrite, id, blob_size(blob), (struct bytes){0});
    } else if (!censor_concerns(&plan->censor, content)) {
        copy_record(rewrite);
    } else if (is_first) {
        struct text shown = {0};
        struct bytes present = blob_bytes(blob);
        transform(rewrite, content, present, &shown);
        uint64_t missing = blob_size(blob) > present.size ? blob_size(blob) - present.size : 0;
        write_blob(rewrite, id, text_bytes(&shown).size + missing, text_bytes(&shown));
        text_free(&shown);
    }
}

static bool is_left_out(const struct plan *plan, const struct event *event)
{
    if (event->type == RECORD_BUNDLED)
        return !plan->keeps_carried || record_find(event->fields, FIELD_FLAGS).kind != VALUE_NONE;
    return event->type == RECORD_CAPTURE && !plan->keeps_memory;
}

static void rewrite_event(struct rewrite *rewrite)
{
    const struct event *event = &rewrite->event;
    if (is_left_out(rewrite->plan, event))
        return;
    if (event->type == RECORD_GAP) {
        writer_add_gap(rewrite->writer, event);
    } else if (event->type == RECORD_BLOB_PART) {
        rewrite_blob_part(rewrite);
    } else if (!censor_is_active(&rewrite->plan->censor)) {
        copy_record(rewrite);
    } else {
        struct record_writer record = record_begin(event->type, rewrite->buffer, sizeof rewrite->buffer);
        put_fields(rewrite, event->type, event->fields, &record);
        writer_add(rewrite->writer, event, record_finish(&record));
    }
}

/* The stream without its older routine chunks, whose numbers then show the gaps. The caller frees the list. */
static struct stream trim(const struct survey *survey, const struct plan *plan, struct tally *tally)
{
    struct stream trimmed = *survey->stream;
    memset(&trimmed.chunks, 0, sizeof trimmed.chunks);
    for (size_t i = 0; i < survey->stream->chunks.count; i++) {
        const struct chunk_survey *chunk = &survey->chunks[i];
        if (chunk->is_spared || chunk->younger < plan->routine_chunks) {
            *array_push(&trimmed.chunks) = survey->stream->chunks.items[i];
        } else {
            trimmed.status.dropped += chunk->events;
            tally->lost_events += chunk->events;
        }
    }
    return trimmed;
}

uint64_t rewrite_stream(int descriptor, const struct survey *survey, const struct plan *plan, uint64_t room,
                        struct tally *tally)
{
    static struct rewrite rewrite;
    struct stream stream = trim(survey, plan, tally);
    struct merge *merge = merge_begin(&stream);
    rewrite = (struct rewrite){survey, plan, tally, writer_begin(descriptor, &stream, merge), .last_blob = UINT32_MAX};
    while (map_get(&survey->contents, rewrite.last_blob - 1))
        rewrite.last_blob--;

    /* The process's own record has to stay the first. */
    bool has_event = merge_next(merge, &rewrite.event);
    struct event start = {.tick = stream.earliest.tick};
    if (has_event && rewrite.event.type == RECORD_PROCESS) {
        start = rewrite.event;
        rewrite_event(&rewrite);
        has_event = merge_next(merge, &rewrite.event);
    }
    carry_write(rewrite.writer, &start, survey, plan);
    for (; has_event && writer_size(rewrite.writer) <= room; has_event = merge_next(merge, &rewrite.event))
        rewrite_event(&rewrite);

    uint64_t size = writer_end(rewrite.writer, stream.status);
    merge_end(merge);
    array_free(&stream.chunks);
    return size;
}
