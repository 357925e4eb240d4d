/* Which facts each failure calls for. Each is gathered once. */
#include "shim/facts/facts.h"

#include <dlfcn.h>
#include <errno.h>

#include "format/api/libraries.h"
#include "shim/call/dispatch.h"
#include "shim/facts/machine.h"
#include "shim/facts/places.h"
#include "shim/facts/survey.h"
#include "shim/hook/hook.h"
#include "shim/record/known.h"
#include "shim/record/recorder.h"

enum {
    MOST_SURVEYS = 32, /* of each kind, so that a program's probes cannot use up those of the drivers */
    MOST_FOLDERS = 8,
};

static struct {
    struct known errors, only_copies;
    unsigned surveys[2], symbols, folders;
    bool has_described[API_COUNT];
} facts;

static void forget(void)
{
    memset(&facts, 0, sizeof facts);
}

void facts_start(void)
{
    places_start();
    recorder_on_fork(forget);
}

static bool is_within(unsigned *count, unsigned limit)
{
    return __atomic_load_n(count, __ATOMIC_RELAXED) < limit && __atomic_fetch_add(count, 1, __ATOMIC_RELAXED) < limit;
}

static bool is_in_icd_loader(const void *address)
{
    return hook_find_beside(address, "clGetPlatformIDs") && !hook_find_beside(address, "clIcdGetPlatformIDsKHR");
}

void facts_dlopen_failed(const struct dlopen_attempt *attempt)
{
    if (!attempt->name || attempt->flags & RTLD_NOLOAD || !recorder_is_active())
        return;
    bool is_driver =
        names_gpu_library(attempt->name) || names_gpu_library(attempt->error) || is_in_icd_loader(attempt->caller);
    /* Programs look for optional libraries all the time. */
    bool is_merely_absent = starts_with(attempt->error, attempt->name) && strstr(attempt->error, "No such file");
    if (!is_driver && is_merely_absent)
        return;
    uint64_t key = hash_bytes(attempt->error, strlen(attempt->error));
    if (!known_get(&facts.errors, key) && is_within(&facts.surveys[is_driver], MOST_SURVEYS)) {
        known_put(&facts.errors, key, true);
        survey_failed_load(attempt);
    }
}

/* A runtime asks an older driver for hundreds of functions that it lacks, and that must stay cheap. */
void facts_symbol_missing(const char *name, const void *caller, const void *library)
{
    if ((library && known_get(&facts.only_copies, (uintptr_t)library)) || !is_within(&facts.symbols, MOST_SURVEYS))
        return;
    enum other_copies others = survey_missing_symbol(name, caller, library);
    if (others == OTHER_COPY_HAS_IT)
        call_activate();
    else if (others == NO_OTHER_COPY && library)
        known_put(&facts.only_copies, (uintptr_t)library, true);
}

/* The first call of any kind starts HIP, and CUDA's stub refuses even to hand out functions. */
static bool may_have_found_no_gpu(const struct call *call)
{
    const struct call_info *info = call->binding->info;
    if (info->api != API_OPENCL && info->api != API_CUDA && info->api != API_HIP)
        return false;
    return status_says_no_gpu(info->api, call->status) || info->action == ACTION_INITIALISE;
}

void facts_call_failed(const struct call *call)
{
    enum api api = call->binding->info->api;
    if (!may_have_found_no_gpu(call) || __atomic_exchange_n(&facts.has_described[api], true, __ATOMIC_RELAXED))
        return;
    machine_record();
    if (api == API_CUDA)
        survey_library("libcuda.so.1", call->caller, call->binding->real);
    if (api != API_OPENCL)
        return;
    machine_record_usual_icd_folders();
    survey_icd_libraries(call->binding->real);
}

void facts_folder_opened(const char *path, const void *caller)
{
    const struct call_info *call = dispatch_current_call();
    if (!call || call->api != API_OPENCL || call->action == ACTION_BUILD)
        return;
    int saved_errno = errno;
    this_thread.busy = true;
    if (is_within(&facts.folders, MOST_FOLDERS) && is_in_icd_loader(caller) && !ends_with(path, "/layers"))
        machine_record_icd_folder(path, true);
    this_thread.busy = false;
    errno = saved_errno;
}
