/* host-pointer-as-device and stale-device-pointer, where a kernel could reach the pointer and a fault followed. */
#include <cuda.h>
#include <inttypes.h>

#include "tools/rules/evidence.h"
#include "tools/rules/pointer_words.h"
#include "tools/rules/recovery.h"
#include "tools/rules/suspects.h"

/* An assertion, a timeout or a bad instruction is a fault too, but not of a pointer. */
static bool may_be_bad_access(const struct call *call)
{
    return call->reports_fault &&
           (call->api == API_OPENCL ||
            STATUS_IS(call, CUDA_ERROR_ILLEGAL_ADDRESS, CUDA_ERROR_INVALID_ADDRESS_SPACE, CUDA_ERROR_LAUNCH_FAILED));
}

/* The call that handed out this host pointer as a device pointer. */
static const struct misuse *origin_of(const struct process *process, const struct bad_pointer *pointer)
{
    array_each (misuse, &process->misuses) {
        if ((*misuse)->kind == MISUSE_RETURNED_HOST && (*misuse)->address == pointer->address)
            return *misuse;
    }
    return NULL;
}

enum strength {
    STRENGTH_NONE,
    STRENGTH_IF_ALONE, /* structures are full of stale padding and unused pointers */
    STRENGTH_LIKELY,
    STRENGTH_STRONG,
};

static enum strength strength_of(const struct process *process, const struct candidate *candidate, bool process_died)
{
    const struct bad_pointer *pointer = harmful_pointer(process, candidate);
    if (!pointer)
        return STRENGTH_NONE;
    if (pointer->route == ROUTE_ARGUMENT || origin_of(process, pointer))
        return STRENGTH_STRONG;
    if (process_died)
        return pointer->is_unusual ? STRENGTH_LIKELY : STRENGTH_NONE;
    /* Pointers into a library are its code and tables; those on the stack, what earlier calls left there. */
    const char *label = pointer->target.kind == MEMORY_HOST ? pointer->target.label : NULL;
    bool may_be_litter = label && (label[0] == '/' || strcmp(label, "stack") == 0);
    if (pointer->route == ROUTE_PLANTED)
        return candidate->twin_completed ? STRENGTH_IF_ALONE : STRENGTH_LIKELY;
    return pointer->is_unusual && !may_be_litter                 ? STRENGTH_LIKELY
           : may_be_litter && candidate->kernel_completed_before ? STRENGTH_NONE
                                                                 : STRENGTH_IF_ALONE;
}

static const struct candidate *find_culprit(const struct process *process, const struct in_flight *in_flight,
                                            bool process_died)
{
    const struct candidate *best = NULL;
    enum strength best_strength = STRENGTH_NONE;
    bool has_rival = false;
    array_each (candidate, &in_flight->candidates) {
        enum strength strength = strength_of(process, candidate, process_died);
        has_rival |=
            candidate->wild_argument >= 0 || (strength && best && best->launch->kernel != candidate->launch->kernel);
        if (strength > best_strength ||
            (best && strength == best_strength && candidate->launch->number < best->launch->number)) {
            best = candidate;
            best_strength = strength;
        }
    }
    return best_strength == STRENGTH_IF_ALONE && has_rival ? NULL : best;
}

static void describe_route(struct finding *finding, const struct candidate *candidate, const char *what)
{
    const struct launch *launch = candidate->launch;
    const struct bad_pointer *pointer = &candidate->bad_pointer;
    const char *kernel = phrase_symbol(launch->kernel->name), *place = phrase_place(NULL, &launch->call);
    if (pointer->route != ROUTE_PLANTED) {
        finding_title(finding, "%.200s was given %s in argument %d%s", kernel, what, pointer->argument,
                      pointer->route == ROUTE_MEMBER ? phrase(", at offset %" PRIu64, pointer->offset) : "");
        finding_evidence(finding, "launch %" PRIu64 " (%s) passed %#" PRIx64 " in argument %d, counting from 0",
                         launch->number, place, pointer->address, pointer->argument);
        return;
    }
    finding_title(finding, "%.200s could reach %s that was stored in device memory", kernel, what);
    finding_evidence(finding, "%s stored %#" PRIx64 " at offset %" PRIu64 " of %s", phrase_event(&pointer->planted_by),
                     pointer->address, pointer->offset, phrase_memory(&pointer->holder));
    finding_evidence(finding, "launch %" PRIu64 " (%s) leads there through %s", launch->number, place,
                     pointer->argument < 0 ? "a global of its module"
                                           : phrase("argument %d, counting from 0", pointer->argument));
}

static void describe_host_pointer(struct finding *finding, const struct process *process,
                                  const struct candidate *candidate)
{
    const struct bad_pointer *pointer = &candidate->bad_pointer;
    const struct misuse *origin = origin_of(process, pointer);
    if (origin)
        finding_evidence(
            finding, "%s (%s) returned %#" PRIx64 ", a host address, as a device pointer%s", origin->call.name,
            phrase_place(NULL, &origin->call), pointer->address,
            origin->call.provider ? phrase("; the runtime that answered is %s", origin->call.provider->path) : "");
    describe_route(finding, candidate, "a host pointer");
    finding_evidence(finding, "that address is in %s, and is neither device, managed, pinned nor registered memory",
                     phrase_memory(&pointer->target));
    if (origin)
        finding_fix(finding,
                    "make sure that the data is on the device before %s is asked for its address, and that the "
                    "runtime which answers is the one that runs the kernels",
                    origin->call.name);
    else if (candidate->launch->call.api == API_OPENCL)
        finding_fix(finding, "put the data in a buffer and pass the address of its cl_mem, or allocate it as SVM");
    else
        finding_fix(finding,
                    "copy the data to device memory and %s that address, or allocate it as managed or pinned memory",
                    pointer->route == ROUTE_PLANTED ? "store" : "pass");
}

static void describe(struct finding *finding, const struct process *process, const struct candidate *candidate)
{
    const struct bad_pointer *pointer = &candidate->bad_pointer;
    *array_push(&finding->candidates) = candidate->launch;
    if (pointer->target.kind == MEMORY_HOST) {
        describe_host_pointer(finding, process, candidate);
        return;
    }
    describe_route(finding, candidate, "a pointer to freed memory");
    evidence_lifetime(finding, pointer->address, &pointer->target);
    finding_fix(finding, "free the memory only after its last use");
}

static enum cause cause_of(const struct candidate *candidate)
{
    return candidate->bad_pointer.target.kind == MEMORY_HOST ? CAUSE_HOST_POINTER_AS_DEVICE
                                                             : CAUSE_STALE_DEVICE_POINTER;
}

struct finding *explain_bad_pointer(const struct inquiry *inquiry, const struct incident *incident)
{
    const struct process *process = inquiry->process;
    const struct call *call = incident->call;
    const struct in_flight *in_flight = in_flight_at(process, call);
    bool may_be_faults =
        in_flight &&
        (call->returned ? may_be_bad_access(call) : waits_for_device(call) && fault_kills_process(process, in_flight));
    const struct candidate *culprit = may_be_faults ? find_culprit(process, in_flight, !call->returned) : NULL;
    if (!culprit)
        return NULL;

    struct finding *finding = inquiry_finding(inquiry, incident, cause_of(culprit));
    finding->repeats = 0;
    describe(finding, process, culprit);
    evidence_reporter(finding, inquiry, incident);
    if (culprit->bad_pointer.route != ROUTE_ARGUMENT && !origin_of(process, &culprit->bad_pointer))
        finding_evidence(finding,
                         "the pointer is inside a structure; if the kernel never reads it, the cause is elsewhere");
    return finding;
}

void note_bad_pointers(const struct inquiry *inquiry)
{
    const struct process *process = inquiry->process;
    const struct in_flight *in_flight = in_flight_at(process, NULL);
    const struct candidate *culprit = in_flight ? find_culprit(process, in_flight, true) : NULL;
    if (!culprit || inquiry_found(inquiry, cause_of(culprit)))
        return;
    bool was_fatal = process_died(process) && fault_kills_process(process, in_flight);
    if (!was_fatal && cause_of(culprit) != CAUSE_HOST_POINTER_AS_DEVICE)
        return;
    struct finding *finding = finding_add(inquiry->findings, cause_of(culprit),
                                          was_fatal ? SEVERITY_ERROR : SEVERITY_NOTE, process, &culprit->launch->call);
    describe(finding, process, culprit);
    finding_evidence(
        finding, "%s",
        was_fatal ? phrase("the process %s before the launch was known to have completed", phrase_ending(process))
                  : "the trace shows neither a fault nor that the launch completed");
}
