/* host-pointer-as-device: a kernel was given plain host memory, which the device cannot reach. */
#include <CL/cl.h>
#include <cuda.h>
#include <inttypes.h>

#include "tools/rules/evidence.h"

static bool device_reads_host_memory(const struct process *process, enum api api)
{
    bool reads = false;
    array_each (item, &process->devices) {
        const struct device *device = *item;
        if (device->api != api)
            continue;
        if (!device->reads_pageable_memory && !(api == API_OPENCL && device->type & CL_DEVICE_TYPE_CPU))
            return false;
        reads = true;
    }
    return reads;
}

static bool is_suspect(const struct process *process, const struct host_pointer *pointer)
{
    return !pointer->completed && !pointer->launch->call.failed &&
           !device_reads_host_memory(process, pointer->launch->call.api);
}

/* An assertion, a timeout or a bad instruction is a fault too, but not of a pointer. HIP aborts on a bad access. */
static bool may_be_bad_access(const struct call *call)
{
    if (!call->returned)
        return call->api == API_HIP && (call->action == ACTION_WAIT_CONTEXT || call->action == ACTION_WAIT_STREAM ||
                                        call->action == ACTION_WAIT_EVENT || call->action == ACTION_COPY);
    return status_is_fault(call->api, call->status) &&
           (call->api == API_OPENCL ||
            STATUS_IS(call, CUDA_ERROR_ILLEGAL_ADDRESS, CUDA_ERROR_INVALID_ADDRESS_SPACE, CUDA_ERROR_LAUNCH_FAILED));
}

/*
 * A whole argument is strong evidence. Structures are full of stale padding and unused pointers, so a member counts
 * only when a single kernel has one.
 */
static const struct host_pointer *find_culprit(const struct process *process, const struct call *fault)
{
    const struct host_pointer *whole = NULL, *member = NULL;
    bool several_kernels = false;
    array_each (item, &process->host_pointers) {
        const struct host_pointer *pointer = *item;
        const struct launch *launch = pointer->launch;
        if (!is_suspect(process, pointer) || launch->call.api != fault->api || launch->call.began > fault->began)
            continue;
        const struct host_pointer **best = pointer->is_whole_argument ? &whole : &member;
        several_kernels |= best == &member && member && member->launch->kernel != launch->kernel;
        if (!*best || launch->number < (*best)->launch->number)
            *best = pointer;
    }
    return whole ? whole : several_kernels || !fault->returned ? NULL : member;
}

static const char *region_of(const char *label)
{
    if (!label || strcmp(label, "anonymous") == 0)
        return "anonymous memory, such as a large malloc()";
    return label[0] == '/' ? phrase("the data of %s", label) : phrase("the %s", label);
}

static void describe(struct finding *finding, const struct host_pointer *pointer)
{
    const struct launch *launch = pointer->launch;
    const char *kernel = launch->kernel ? phrase_symbol(launch->kernel->name) : "a kernel";
    const char *member = pointer->is_whole_argument ? "" : phrase(", at offset %" PRIu32, pointer->pointer.offset);
    finding_title(finding, "%.200s was given a host pointer in argument %u%s", kernel, pointer->index, member);
    finding_evidence(finding, "launch %" PRIu64 " (%s) passed %#" PRIx64 " in argument %u, counting from 0",
                     launch->number, phrase_place(NULL, &launch->call), pointer->pointer.address, pointer->index);
    finding_evidence(finding, "that address is in %s, and is neither device, managed, pinned nor registered memory",
                     region_of(pointer->pointer.target.label));
    if (pointer->count > 1)
        finding_evidence(finding, "%s passed host memory there", phrase_count(pointer->count, "launch"));
    finding_fix(finding, "copy the data to device memory and pass that address, or allocate it as %s",
                launch->call.api == API_OPENCL ? "SVM" : "managed or pinned memory");
}

struct finding *explain_host_pointer(const struct inquiry *inquiry, const struct incident *incident)
{
    const struct host_pointer *pointer =
        may_be_bad_access(incident->call) ? find_culprit(inquiry->process, incident->call) : NULL;
    if (!pointer)
        return NULL;

    struct finding *finding = inquiry_finding(inquiry, incident, CAUSE_HOST_POINTER_AS_DEVICE);
    finding->repeats = 0;
    describe(finding, pointer);
    evidence_call(finding, incident);
    if (incident->call->began != pointer->launch->call.began)
        finding_evidence(finding, "kernels run asynchronously: that call only reported the fault");
    if (!pointer->is_whole_argument)
        finding_evidence(finding,
                         "the pointer is inside a structure; if the kernel never reads it, the cause is elsewhere");
    return finding;
}

void note_host_pointers(const struct inquiry *inquiry)
{
    array_each (incident, &inquiry->incidents)
        if (incident->finding && incident->finding->cause == CAUSE_HOST_POINTER_AS_DEVICE)
            return;
    array_each (item, &inquiry->process->host_pointers) {
        const struct host_pointer *pointer = *item;
        if (!pointer->is_whole_argument || !is_suspect(inquiry->process, pointer))
            continue;
        struct finding *finding = finding_add(inquiry->findings, CAUSE_HOST_POINTER_AS_DEVICE, SEVERITY_NOTE,
                                              inquiry->process, &pointer->launch->call);
        describe(finding, pointer);
        finding_evidence(finding, "the trace shows neither a fault nor that the launch completed");
    }
}
