/* What has to be known of a process's whole stream before a copy of it can be written. */
#pragma once

#include "tools/bundle/content.h"
#include "tools/bundle/names.h"
#include "tools/reader/stream.h"

struct chunk_survey {
    uint32_t events;
    uint64_t tick;    /* of its last record */
    bool is_spared;   /* by trimming: it holds more than routine calls, or a failure, or its journal's end */
    uint32_t younger; /* how many chunks that are not spared come after it */
};

struct survey {
    const struct process *process;
    struct stream *stream;
    struct map contents; /* by blob id: its `enum content` bits */
    struct chunk_survey *chunks;
    uint32_t routine_chunks;
    uint32_t capture_journal; /* 0 if nothing was captured */

    /* The caller fills these. */
    struct map pointers;    /* words of arguments that pointed into known memory at the time */
    struct map vital_blobs; /* by address: those of the builds that went wrong */
    bool has_finding;
};

/* The process and the stream must be set. Unless `names` is NULL, it learns from the stream's texts. */
void survey_make(struct survey *survey, struct names *names);

/* A blob that no field names is a block of captured memory, or else unknown: its record may have been evicted. */
unsigned survey_blob_content(const struct survey *survey, uint64_t id, uint32_t journal);

/* For the model's observer: notes the pointers among a call's arguments. */
void survey_note_pointers(struct survey *survey, const struct call *call);

/* Whether a word of an argument is an address in known memory, or an object's handle. */
bool survey_is_pointer(const struct survey *survey, uint64_t word);
