/* driver-library-not-found, and every other dlopen whose failure no GPU call reports. */
#include <dlfcn.h>

#include "base/map.h"
#include "tools/rules/load_failure.h"
#include "tools/rules/no_gpu.h"
#include "tools/rules/recovery.h"

/* A program may try a thousand folders. The first and the last tell as much. */
#define MOST_EXAMINED 256

static bool is_offload_plugin(const char *path)
{
    return starts_with(file_name_of(path), "libgomp-plugin");
}

/* Loads inside a call are weighed with that call, and offload-fell-back tells of GCC's plugins. */
static bool is_candidate(const struct process *process, const struct library_load *load)
{
    if (!load->name || !load->error || load->flags & RTLD_NOLOAD)
        return false;
    if (loads_icd(process, load))
        return true;
    return !load->during && !is_offload_plugin(load->name) && !(load->caller && is_offload_plugin(load->caller->path));
}

/* Under this name or another. Any library of a driver's API will do, since a program needs only one. */
static bool loaded_later(const struct process *process, const struct library_load *failed)
{
    array_each (load, &process->loads)
        if ((*load)->result && (*load)->position > failed->position &&
            same_library_stem(library_label((*load)->result), failed->name))
            return true;
    array_each (library, &process->libraries)
        if ((*library)->position > failed->position && !(*library)->unloaded &&
            same_library_stem(library_label(*library), failed->name))
            return true;
    return false;
}

static bool anything_loaded_later(const struct process *process, const struct library_load *failed)
{
    array_each (load, &process->loads)
        if ((*load)->result && (*load)->position > failed->position)
            return true;
    return false;
}

static bool is_loaded(const struct process *process, const char *name)
{
    array_each (library, &process->libraries)
        if (same_library_stem(library_label(*library), name))
            return true;
    return false;
}

/* False if the failure is not worth a finding. */
static bool weigh(const struct inquiry *inquiry, const struct load_failure *failure, enum api api,
                  enum severity *severity)
{
    const struct library_load *load = failure->load;
    bool lacks_file = failure->error.problem == LOADER_NO_FILE;
    enum absence absence = lacks_file ? ABSENCE_PLAIN : ABSENCE_DEFECT;
    if (loads_icd(inquiry->process, load)) {
        /* Some other driver served. That matters only if the program then gave up on what it was offered. */
        *severity = weigh_absence(inquiry, API_NONE, load->position, ABSENCE_DEFECT);
        if (*severity != SEVERITY_NOTE &&
            (inquiry_errors(inquiry) || weigh_absence(inquiry, API_NONE, UINT64_MAX, ABSENCE_PLAIN) != SEVERITY_ERROR))
            *severity = SEVERITY_NOTE;
        return true;
    }
    *severity = weigh_absence(inquiry, api, load->position, absence);
    if (*severity == SEVERITY_ERROR && inquiry_errors(inquiry))
        *severity = lacks_file ? SEVERITY_NOTE : SEVERITY_WARNING;
    /* A program that went on to start a driver did not stop at a library that only builds on one. */
    if (*severity == SEVERITY_ERROR && api == API_NONE &&
        succeeded_after(inquiry->process, WEIGHT_SETUP, load->position))
        *severity = SEVERITY_WARNING;
    if (api != API_NONE)
        return *severity != SEVERITY_NOTE || !is_loaded(inquiry->process, failure->error.file);
    if (names_gpu_library(load->name) || names_gpu_library(load->error))
        return *severity != SEVERITY_NOTE || !lacks_file;
    /* Any library may be optional, so one that is not known to be for GPUs must have been the program's last. */
    return *severity == SEVERITY_ERROR && failure->cause != CAUSE_DRIVER_LOAD_FAILED &&
           !anything_loaded_later(inquiry->process, load);
}

static void report(const struct inquiry *inquiry, const struct load_failure *failure, enum api api,
                   enum severity severity)
{
    const struct library_load *load = failure->load;
    bool is_icd = loads_icd(inquiry->process, load);
    bool is_not_found = !is_icd && failure->error.problem == LOADER_NO_FILE &&
                        (failure->is_absent || api_of_library(failure->error.file) != API_NONE);
    struct finding *finding =
        finding_add(inquiry->findings, is_not_found ? CAUSE_DRIVER_LIBRARY_NOT_FOUND : failure->cause, severity,
                    inquiry->process, NULL);
    finding->position = load->position;
    if (is_icd) {
        load_failure_describe(failure, finding, phrase("the OpenCL driver %s", load->name));
        describe_icd_source(finding, inquiry->process, load);
        return;
    }
    const char *subject = file_name_of(load->name);
    if (api != API_NONE && api == api_of_library(load->name))
        subject = phrase("%s's library %s", api_name(api), subject);
    finding_evidence(finding, "%s tried to load %s", load->caller ? library_label(load->caller) : "the program",
                     load->name);
    load_failure_describe(failure, finding, subject);
    if (severity == SEVERITY_ERROR)
        finding_evidence(finding, "the process then %s, having used no GPU since", phrase_ending(inquiry->process));
}

/* Of a program's tries for one library: a file that is there but broken, else the first name. */
static const struct library_load *telling_try(const struct process *process, const struct library_load *last)
{
    const struct library_load *first = NULL;
    array_each (item, &process->loads) {
        const struct library_load *load = *item;
        if (!is_candidate(process, load) || loads_icd(process, load) || !same_library_stem(load->name, last->name))
            continue;
        if (!starts_with(load->error, load->name) || !strstr(load->error, "No such file"))
            return load;
        first = first ? first : load;
    }
    return first ? first : last;
}

/* From the last, since that is the one that a program gave up at; and drivers before the libraries that build on them.
 */
static void examine_loads(const struct inquiry *inquiry, bool of_drivers, struct map *seen)
{
    const struct process *process = inquiry->process;
    size_t examined = 0;
    for (size_t i = process->loads.count; i-- > 0 && examined < MOST_EXAMINED;) {
        const struct library_load *load = process->loads.items[i];
        if (!is_candidate(process, load))
            continue;
        examined++;
        bool is_icd = loads_icd(process, load);
        if (is_icd ? is_icd_explained(inquiry) : loaded_later(process, load))
            continue;
        struct load_failure failure;
        load_failure_read(&failure, process, is_icd ? load : telling_try(process, load));
        enum api api = api_of_library(load->name);
        if (api == API_NONE && failure.error.problem == LOADER_NO_FILE)
            api = api_of_library(failure.error.file);
        uint64_t key = api != API_NONE && !is_icd ? api : (uintptr_t)failure.load;
        enum severity severity;
        if ((api != API_NONE) != of_drivers || map_get(seen, key))
            continue;
        map_put(seen, key, (void *)load);
        if (weigh(inquiry, &failure, api, &severity))
            report(inquiry, &failure, api, severity);
    }
}

void note_failed_loads(const struct inquiry *inquiry)
{
    struct map seen = {0};
    examine_loads(inquiry, true, &seen);
    examine_loads(inquiry, false, &seen);
    map_free(&seen);
}
