/* crash-in-call: the process ended inside a GPU call. */
#include <inttypes.h>

#include "base/map.h"
#include "tools/rules/evidence.h"
#include "tools/rules/recovery.h"

#define MOST_OTHER_CALLS 3
#define MOST_OTHER_THREADS 7
#define NOTABLE_SECONDS 1.0

static bool is_waiting(const struct call *call)
{
    return action_is_wait(call->action) || call->action == ACTION_COPY_TO_HOST || call->action == ACTION_MAP_BUFFER;
}

/* One crash ends every thread. The latest call that was doing something is the likeliest place. */
static bool is_likeliest(const struct inquiry *inquiry, const struct incident *candidate)
{
    const struct incident *best = NULL;
    array_each (incident, &inquiry->incidents) {
        if (incident->call->returned)
            continue;
        if (incident->finding)
            return false;
        if (!best || (is_waiting(best->call) && !is_waiting(incident->call)))
            best = incident;
    }
    return best && best->call->began == candidate->call->began;
}

static void describe_call(struct finding *finding, const struct process *process, const struct call *call,
                          const struct build *build)
{
    finding_evidence(finding, "%s", phrase_of(call_describe(process, call)));
    finding_evidence(finding, "it began on thread %" PRIu32 " (%s)%s", call->thread, phrase_place(build, call),
                     call->kernel_name ? phrase(", for the kernel %s", phrase_symbol(call->kernel_name)) : "");
    double seconds = process->last_ns > call->began_ns ? (double)(process->last_ns - call->began_ns) / 1e9 : 0;
    if (seconds >= NOTABLE_SECONDS)
        finding_evidence(finding, "it had been running for at least %.1f s", seconds);
}

static void describe_surroundings(struct finding *finding, const struct process *process, const struct call *call)
{
    size_t count = 0;
    array_each (open, &process->open_calls) {
        if (open->call.began == call->began || ++count > MOST_OTHER_CALLS)
            continue;
        if (open->call.thread == call->thread)
            finding_evidence(finding, "it ran inside %s (%s)", open->call.name, phrase_place(NULL, &open->call));
        else
            finding_evidence(finding, "meanwhile thread %" PRIu32 " was in %s", open->call.thread, open->call.name);
    }
    array_each (item, &process->loads) {
        const struct library_load *load = *item;
        if (load->name && load->during == call->number && !load->result)
            finding_evidence(finding, "during it, %s",
                             load->error ? phrase("the loader said: %s", load->error)
                                         : phrase("the loading of %s began", load->name));
    }
}

static const struct kernel *only_kernel(const struct process *process)
{
    const struct kernel *found = NULL;
    array_each (kernel, &process->kernels) {
        if ((*kernel)->launches && found)
            return NULL;
        found = (*kernel)->launches ? *kernel : found;
    }
    return found;
}

static void suggest(struct finding *finding, const struct process *process, const struct incident *incident)
{
    const struct kernel *kernel = only_kernel(process);
    if (incident->fails_build) {
        finding_fix(finding,
                    "a compiler should neither crash nor hang: try another driver version or other options, and "
                    "report it to the vendor with the input that `cltrace-report extract` saves");
    } else if (process->launches && (is_waiting(incident->call) || launches_real_kernel(incident->launch))) {
        if (kernel && (!incident->launch || incident->launch->kernel == kernel))
            finding_evidence(finding, "the only kernel that was launched is %s", phrase_symbol(kernel->name));
        finding_fix(finding, "a kernel that was running may have crashed or never ended: check the bounds and loops of "
                             "the last launches in `cltrace-report log`");
    } else {
        finding_fix(finding, "check that the call's handles and pointers are valid and not yet released");
    }
    if (process->end == END_UNKNOWN)
        finding_fix(finding, "if the process was killed from outside, this call may only have been slow");
}

struct finding *explain_crash(const struct inquiry *inquiry, const struct incident *incident)
{
    const struct process *process = inquiry->process;
    if (!is_likeliest(inquiry, incident))
        return NULL;
    struct finding *finding = inquiry_finding(inquiry, incident, CAUSE_CRASH_IN_CALL);
    finding_title(finding, "the process %s inside %s", phrase_ending(process), incident->call->name);
    describe_call(finding, process, incident->call, incident->fails_build ? incident->build : NULL);
    describe_surroundings(finding, process, incident->call);
    evidence_driver_words(finding, process, incident->call);
    evidence_file_failures(finding, process, incident->call);
    suggest(finding, process, incident);
    return finding;
}

static void name_threads_in(struct finding *finding, const struct process *process, const struct call *first)
{
    size_t count = 0;
    array_each (open, &process->open_calls) {
        const struct call *call = &open->call;
        if (call->thread != first->thread && strcmp(call->name, first->name) == 0 && ++count <= MOST_OTHER_THREADS)
            finding_evidence(finding, "thread %" PRIu32 " is in it too (%s)", call->thread, phrase_place(NULL, call));
    }
    if (count > MOST_OTHER_THREADS)
        finding_evidence(finding, "and %s; `cltrace-report log` ends with every open call",
                         phrase_count(count - MOST_OTHER_THREADS, "more thread"));
}

void note_running_calls(const struct inquiry *inquiry)
{
    const struct process *process = inquiry->process;
    if (process->end != END_RUNNING)
        return;
    struct map noted = {0};
    array_each (open, &process->open_calls) {
        uint64_t key = hash_bytes(open->call.name, strlen(open->call.name));
        if (map_get(&noted, key))
            continue;
        struct finding *finding =
            finding_add(inquiry->findings, CAUSE_CRASH_IN_CALL, SEVERITY_NOTE, process, &open->call);
        map_put(&noted, key, finding);
        finding_title(finding, "the process is still running, and is inside %s", open->call.name);
        describe_call(finding, process, &open->call, NULL);
        name_threads_in(finding, process, &open->call);
    }
    map_free(&noted);
}
