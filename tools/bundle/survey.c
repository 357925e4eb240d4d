#include "tools/bundle/survey.h"

#include "format/trace/capture.h"
#include "tools/reader/merge.h"

enum {
    SPARED_FAILURES = 4 /* of each call and status, as in the recorder */
};

struct journal_survey {
    uint64_t call; /* of its latest entry */
    bool has_definitions;
};

struct pass {
    struct survey *survey;
    struct names *names;
    struct map journals, failures;
};

unsigned survey_blob_content(const struct survey *survey, uint64_t id, uint32_t journal)
{
    bool is_captured = journal && journal == survey->capture_journal;
    return (unsigned)(uintptr_t)map_get(&survey->contents, id) ?: is_captured ? CONTENT_MEMORY : CONTENT_UNKNOWN;
}

// NOLINTNEXTLINE(misc-no-recursion): an entry holds no record
static void note_fields(struct pass *pass, enum record_type type, struct bytes fields)
{
    struct survey *survey = pass->survey;
    record_each (value, fields) {
        if (value.kind == VALUE_NUMBER)
            continue;
        enum content content = content_of(type, fields, value.field);
        uintptr_t known = value.kind == VALUE_BLOB ? (uintptr_t)map_get(&survey->contents, value.number) : 0;
        if (value.kind == VALUE_BLOB)
            map_put(&survey->contents, value.number, (void *)(known | content));
        if (content == CONTENT_RECORD && !(known & content))
            note_fields(pass, RECORD_ENTER,
                        value.kind == VALUE_BLOB ? blob_bytes(blob_numbered(survey->process, value.number))
                                                 : value.bytes);
        else if (pass->names && content & CONTENT_TEXT && value.kind == VALUE_BYTES)
            names_learn_text(pass->names, value.bytes);
    }
}

static struct journal_survey *journal_of(struct pass *pass, uint32_t number)
{
    struct journal_survey *journal = map_get(&pass->journals, number);
    if (!journal)
        map_put(&pass->journals, number, journal = allocate_zeroed(sizeof *journal));
    return journal;
}

static bool is_early_failure(struct pass *pass, const struct event *event)
{
    uint64_t status = record_number(event->fields, FIELD_STATUS);
    if (!status)
        return false;
    uint64_t key = hash_pair(journal_of(pass, event->journal)->call, status);
    uintptr_t count = (uintptr_t)map_get(&pass->failures, key);
    map_put(&pass->failures, key, (void *)(count + 1));
    return count < SPARED_FAILURES;
}

static void note_event(struct pass *pass, const struct event *event)
{
    const struct chunk *first = pass->survey->stream->chunks.items;
    struct chunk_survey *chunk = &pass->survey->chunks[event->chunk - first];
    chunk->events += event->type != RECORD_LEAVE;
    chunk->tick = event->tick;
    switch (event->type) {
    case RECORD_ENTER:
        journal_of(pass, event->journal)->call = record_number(event->fields, FIELD_CALL);
        break;
    case RECORD_LEAVE:
        if (!is_early_failure(pass, event))
            break;
        /* With what led up to it. */
        chunk->is_spared = true;
        if (event->chunk > first && event->chunk[-1].journal == event->journal)
            chunk[-1].is_spared = true;
        break;
    case RECORD_PROGRESS:
    case RECORD_GRAPH:
    case RECORD_MESSAGE:
    case RECORD_HELD:
        break;
    default:
        journal_of(pass, event->journal)->has_definitions |= event->type == RECORD_DEFINITION;
        chunk->is_spared = true;
    }
    if (event->type == RECORD_CAPTURE && record_number(event->fields, FIELD_KIND) == CAPTURE_LAUNCH)
        pass->survey->capture_journal = event->journal;
    if (event->type != RECORD_BLOB_PART)
        note_fields(pass, event->type, event->fields);
}

static int compare_youth(const void *left_pointer, const void *right_pointer)
{
    const struct chunk_survey *left = *(struct chunk_survey *const *)left_pointer;
    const struct chunk_survey *right = *(struct chunk_survey *const *)right_pointer;
    return (left->tick < right->tick) - (left->tick > right->tick);
}

/* The journal that holds the definitions is the one that the recorder's size cap spares. */
static void rank_chunks(struct pass *pass)
{
    const struct stream *stream = pass->survey->stream;
    ARRAY(struct chunk_survey *) routine = {0};
    for (size_t i = 0; i < stream->chunks.count; i++) {
        struct chunk_survey *chunk = &pass->survey->chunks[i];
        uint32_t journal = stream->chunks.items[i].journal;
        bool is_last = i + 1 == stream->chunks.count || stream->chunks.items[i + 1].journal != journal;
        chunk->is_spared |= is_last || !chunk->tick || journal_of(pass, journal)->has_definitions;
        if (!chunk->is_spared)
            *array_push(&routine) = chunk;
    }
    if (routine.count)
        qsort(routine.items, routine.count, sizeof(struct chunk_survey *), compare_youth);
    for (size_t i = 0; i < routine.count; i++)
        routine.items[i]->younger = (uint32_t)i;
    pass->survey->routine_chunks = (uint32_t)routine.count;
    array_free(&routine);
}

void survey_make(struct survey *survey, struct names *names)
{
    struct pass pass = {.survey = survey, .names = names};
    survey->chunks = allocate_zeroed(survey->stream->chunks.count * sizeof *survey->chunks);
    struct merge *merge = merge_begin(survey->stream);
    for (struct event event; merge_next(merge, &event);) {
        if (event.type != RECORD_GAP)
            note_event(&pass, &event);
    }
    merge_end(merge);
    rank_chunks(&pass);
    map_each (entry, &survey->contents) {
        if (names && (uintptr_t)entry->value & CONTENT_TEXT)
            names_learn_text(names, blob_bytes(blob_numbered(survey->process, entry->key)));
    }
    map_each (entry, &pass.journals)
        free(entry->value);
    map_free(&pass.journals);
    map_free(&pass.failures);
}

bool survey_is_pointer(const struct survey *survey, uint64_t word)
{
    return map_get(&survey->pointers, word) || memory_find(survey->process, word, &(struct allocation){0});
}

void survey_note_pointers(struct survey *survey, const struct call *call)
{
    record_each (value, call->inputs) {
        if (value.kind != VALUE_BYTES || content_of(RECORD_ENTER, call->inputs, value.field) != CONTENT_ARGUMENTS)
            continue;
        for (size_t offset = 0; offset + sizeof(uint64_t) <= value.bytes.size; offset += sizeof(uint64_t)) {
            uint64_t word;
            memcpy(&word, value.bytes.data + offset, sizeof word);
            if (survey_is_pointer(survey, word))
                map_put(&survey->pointers, word, survey);
        }
    }
}
