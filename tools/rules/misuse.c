/* Pointers that were wrong for a copy, a free or an argument, or that a call returned. */
#include <CL/cl.h>
#include <inttypes.h>

#include "tools/rules/evidence.h"
#include "tools/rules/pointer_words.h"

static enum cause cause_of(enum misuse_kind kind)
{
    return kind == MISUSE_DEVICE_AS_HOST  ? CAUSE_DEVICE_POINTER_AS_HOST
           : kind == MISUSE_STALE         ? CAUSE_STALE_DEVICE_POINTER
           : kind == MISUSE_OUT_OF_BOUNDS ? CAUSE_COPY_OUT_OF_BOUNDS
                                          : CAUSE_HOST_POINTER_AS_DEVICE;
}

static void describe_stale(struct finding *finding, const struct misuse *misuse, const char *receiver)
{
    bool is_second_free = misuse->call.action == ACTION_FREE || misuse->call.action == ACTION_RELEASE_BUFFER;
    if (is_second_free)
        finding_title(finding, "%s was given memory that was already freed", receiver);
    else
        finding_title(finding, "%s was given freed memory as its %s", receiver, misuse->role);
    evidence_lifetime(finding, misuse->address, &misuse->target);
    finding_fix(finding,
                is_second_free ? "free it once, and clear the pointer" : "free the memory only after its last use");
}

static void describe_overrun(struct finding *finding, const struct misuse *misuse)
{
    const struct allocation *target = &misuse->target;
    uint64_t room = misuse->offset < target->size ? target->size - misuse->offset : 0;
    finding_title(finding, "%s runs %s past the end of its %s", misuse->call.name,
                  phrase_count(misuse->size - room, "byte"), misuse->role);
    finding_evidence(finding, "it covers %" PRIu64 " bytes from offset %" PRIu64 ", where %" PRIu64 " are left",
                     misuse->size, misuse->offset, room);
    finding_evidence(finding, "the %s is %s", misuse->role, phrase_memory(target));
    finding_fix(finding, "allocate more, or copy less; sizes and offsets are in bytes, not elements");
}

static void describe(struct finding *finding, const struct misuse *misuse)
{
    const struct call *call = &misuse->call;
    const char *receiver = call->kernel_name ? phrase("%.200s", phrase_symbol(call->kernel_name)) : call->name;
    if (misuse->kind == MISUSE_STALE) {
        describe_stale(finding, misuse, receiver);
        return;
    }
    if (misuse->kind == MISUSE_OUT_OF_BOUNDS) {
        describe_overrun(finding, misuse);
        return;
    }
    finding_evidence(finding, "%#" PRIx64 " is in %s", misuse->address, phrase_memory(&misuse->target));
    if (misuse->kind == MISUSE_RETURNED_HOST) {
        finding_title(finding, "%s returned a host address as a device pointer", call->name);
        finding_fix(finding, "a kernel that follows it will fault: make sure that the data is on the device first");
    } else if (misuse->kind == MISUSE_DEVICE_AS_HOST) {
        finding_title(finding, "%s was given device memory as its host %s", call->name, misuse->role);
        finding_fix(finding, "check the order of the arguments and the direction of the copy");
    } else if (call->api == API_OPENCL) {
        finding_title(finding, "%s was given a host pointer in place of a cl_mem as its %s", receiver, misuse->role);
        finding_fix(finding, "put the data in a buffer with clCreateBuffer, and pass that");
    } else {
        finding_title(finding, "%s was given a host pointer as its device %s", receiver, misuse->role);
        finding_fix(finding, "pass an address that the GPU API allocated; for a copy, check the order of the arguments "
                             "and the direction");
    }
}

/* OpenCL may take a bad handle as an argument, and stumble over it only at the launch. */
static bool find_in_launch(const struct launch *launch, struct misuse *found)
{
    const struct call *call = &launch->call;
    if (call->api != API_OPENCL || (call->returned && !STATUS_IS(call, CL_INVALID_MEM_OBJECT, CL_INVALID_KERNEL_ARGS)))
        return false;
    array_each (argument, &launch->arguments) {
        const struct argument_pointer *pointer = argument->pointers.items;
        if (argument->size != sizeof(uint64_t) || !argument->pointers.count || argument->kind == ARGUMENT_SVM)
            continue;
        bool is_stale = is_stale_at(&pointer->target, call->began);
        *found = (struct misuse){is_stale ? MISUSE_STALE : MISUSE_HOST_AS_DEVICE, *call,
                                 phrase("argument %td", argument - launch->arguments.items), pointer->address,
                                 .target = pointer->target};
        if (is_stale || pointer->target.kind == MEMORY_HOST)
            return true;
    }
    return false;
}

/* A call that fails for a reason of its own, such as a missing context, is not explained by its pointers. */
static bool refuses_pointer(const struct call *call)
{
    enum {
        INVALID_VALUE = 1,
        HIP_INVALID_DEVICE_POINTER = 17,
        HIP_INVALID_DIRECTION = 21,
        NOT_REGISTERED = 713
    };
    if (!call->returned)
        return true;
    if (call->api == API_OPENCL)
        return STATUS_IS(call, CL_INVALID_VALUE, CL_INVALID_MEM_OBJECT, CL_INVALID_ARG_VALUE, CL_INVALID_SAMPLER,
                         CL_INVALID_CONTEXT);
    return STATUS_IS(call, INVALID_VALUE, HIP_INVALID_DEVICE_POINTER, HIP_INVALID_DIRECTION, NOT_REGISTERED);
}

struct finding *explain_misuse(const struct inquiry *inquiry, const struct incident *incident)
{
    struct misuse in_launch;
    const struct misuse *found = incident->launch && find_in_launch(incident->launch, &in_launch) ? &in_launch : NULL;
    array_each (misuse, &inquiry->process->misuses) {
        /* With both sides wrong, they were swapped: the host pointer is the plainer half of that. */
        if (!found && (*misuse)->call.number == incident->call->number && refuses_pointer(incident->call))
            found = *misuse;
    }
    if (!found)
        return NULL;
    struct finding *finding = inquiry_finding(inquiry, incident, cause_of(found->kind));
    /* Nobody probes with these, so getting past one is luck. */
    if (finding->severity == SEVERITY_NOTE && (found->kind == MISUSE_STALE || found->kind == MISUSE_OUT_OF_BOUNDS))
        finding->severity = SEVERITY_WARNING;
    if (incident->call->returned)
        evidence_call(finding, incident);
    else
        finding_evidence(finding, "the process %s inside %s (%s)", phrase_ending(inquiry->process),
                         incident->call->name, phrase_place(NULL, incident->call));
    describe(finding, found);
    return finding;
}

/* An offload runtime that runs everything on the host rightly gives host addresses. */
static bool is_harmless(const struct process *process, const struct misuse *misuse)
{
    enum api api = misuse->call.api;
    if (misuse->kind != MISUSE_RETURNED_HOST)
        return false;
    return api == API_OFFLOAD ? !process->launches || device_reads_host_memory(process, API_CUDA) ||
                                    device_reads_host_memory(process, API_HIP)
                              : device_reads_host_memory(process, api);
}

void note_misuses(const struct inquiry *inquiry)
{
    const struct process *process = inquiry->process;
    array_each (item, &process->misuses) {
        const struct misuse *misuse = *item;
        if (misuse->call.failed || !misuse->call.returned || is_harmless(process, misuse) ||
            inquiry_found(inquiry, cause_of(misuse->kind)))
            continue;
        struct finding *finding =
            finding_add(inquiry->findings, cause_of(misuse->kind), SEVERITY_WARNING, process, &misuse->call);
        finding->repeats = misuse->count - 1;
        finding_evidence(finding, "%s succeeded all the same (%s)", misuse->call.name,
                         phrase_place(NULL, &misuse->call));
        describe(finding, misuse);
    }
}
