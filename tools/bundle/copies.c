#include "tools/bundle/copies.h"

#include <unistd.h>

#include "tools/output/folder.h"
#include "tools/rules/phrase.h"
#include "tools/support/fail.h"
#include "tools/support/temporary.h"

enum {
    FIRST_BLOB_LIMIT = 16 << 20,
    LAST_BLOB_LIMIT = 64,
    SAMPLE_CHUNKS = 16,
};

static void empty(struct copies *copies)
{
    array_each (file, &copies->files) {
        close(file->descriptor);
        free(file->name);
    }
    copies->files.count = copies->surveys.count = copies->size = 0;
    copies->tally = (struct tally){0};
}

/* A file's name may hold a host's. The number keeps equal names apart. */
static char *name_for(const struct trace_file *file, size_t number, const struct plan *plan)
{
    const char *given = file_name_of(file->name), *suffix = strstr(given, ".cltrace");
    if (plan->censor.names || !suffix || suffix == given)
        return string_format("%zu.cltrace", number);
    return string_format("%zu-%s.cltrace", number, phrase_of(safe_path(phrase("%.*s", (int)(suffix - given), given))));
}

void copies_write(struct copies *copies, const struct originals *originals, const struct plan *plan, uint64_t room)
{
    empty(copies);
    struct survey *const *next = originals->surveys.items;
    size_t quiet = 0;
    array_each (file, &originals->model->files) {
        struct copy *copy = NULL;
        for (size_t i = 0; i < (*file)->streams.count && copies->size <= room; i++) {
            struct survey *survey = *next++;
            if (!survey->has_finding && quiet++ >= plan->quiet_processes)
                continue;
            if (!copy) {
                copy = array_push(&copies->files);
                *copy = (struct copy){name_for(*file, copies->files.count, plan), temporary_open(), 0};
            }
            uint64_t size = rewrite_stream(copy->descriptor, survey, plan, room - copies->size, &copies->tally);
            copy->size += size;
            copies->size += size;
            *array_push(&copies->surveys) = survey;
        }
    }
}

/* Makes the next sacrifice, after the routine calls. False if none is left. */
static bool give_up_more(struct plan *plan, const struct copies *copies, const struct originals *originals)
{
    if (plan->keeps_memory && copies->tally.memory_bytes) {
        plan->keeps_memory = false;
    } else if (plan->largest_blob > LAST_BLOB_LIMIT) {
        plan->largest_blob = plan->largest_blob > FIRST_BLOB_LIMIT ? FIRST_BLOB_LIMIT : plan->largest_blob / 4;
    } else if (plan->quiet_processes > 1) {
        size_t count =
            plan->quiet_processes < originals->surveys.count ? plan->quiet_processes : originals->surveys.count;
        plan->quiet_processes = count > 1 ? count * 3 / 4 : 1;
    } else {
        return false;
    }
    return true;
}

static uint64_t chunks_kept(const struct copies *copies, uint32_t each)
{
    uint64_t count = 0;
    array_each (survey, &copies->surveys)
        count += (*survey)->routine_chunks < each ? (*survey)->routine_chunks : each;
    return count;
}

/* Spends the room that is left on the latest routine calls. Each try shows what a chunk costs. */
static void fill_with_calls(struct copies *copies, const struct originals *originals, struct plan *plan, uint64_t room)
{
    uint64_t least = copies->size, fitting = 0;
    uint32_t each = SAMPLE_CHUNKS, too_many = UINT32_MAX;
    for (bool is_sample = true; each > fitting; is_sample = false) {
        plan->routine_chunks = each;
        copies_write(copies, originals, plan, UINT64_MAX);
        uint64_t kept = chunks_kept(copies, each);
        if (copies->size <= room && (!is_sample || kept == chunks_kept(copies, UINT32_MAX)))
            return;
        if (copies->size <= room)
            fitting = each;
        else
            too_many = each;
        uint64_t added = copies->size > least ? copies->size - least : 1;
        uint64_t wanted = (uint64_t)((double)kept * 0.97 * (double)(room - least) / (double)added);
        for (each = 0; each + 1 < too_many && chunks_kept(copies, each + 1) <= wanted &&
                       chunks_kept(copies, each + 1) > chunks_kept(copies, each);)
            each++;
    }
    plan->routine_chunks = (uint32_t)fitting;
    copies_write(copies, originals, plan, UINT64_MAX);
}

void copies_fit(struct copies *copies, const struct originals *originals, struct plan *plan, uint64_t room)
{
    copies_write(copies, originals, plan, room);
    if (copies->size <= room)
        return;
    plan->is_trimmed = true;
    plan->routine_chunks = 0;
    for (copies_write(copies, originals, plan, room); copies->size > room;
         copies_write(copies, originals, plan, room)) {
        if (!give_up_more(plan, copies, originals))
            die("the traces do not fit the bundle even when trimmed; raise --max-size, or bundle fewer of them");
    }
    fill_with_calls(copies, originals, plan, room);
}

const struct model *copies_read(const struct copies *copies, struct originals *originals)
{
    static ARRAY(struct model *) models;
    struct model *model = *array_push(&models) = allocate_zeroed(sizeof *model);
    array_each (copy, &copies->files) {
        struct trace_file *file = *array_push(&model->files) = allocate_zeroed(sizeof *file);
        file->name = string_format("%s", copy->name);
        const char *refusal = trace_file_scan(file, copy->descriptor);
        if (refusal)
            die("cannot read back the copy %s: %s", copy->name, refusal);
    }
    model_read_files(model, NULL);
    for (size_t i = 0; i < model->processes.count && i < copies->surveys.count; i++)
        map_put(&originals->by_process, (uintptr_t)model->processes.items[i], copies->surveys.items[i]);
    return model;
}
