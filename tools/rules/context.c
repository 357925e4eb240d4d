/* context-misuse: a driver was used after fork(), without a context, or with handles of two contexts. */
#include <CL/cl.h>
#include <cuda.h>
#include <inttypes.h>

#include "format/api/hip_abi.h"
#include "tools/rules/evidence.h"
#include "tools/rules/recovery.h"

static struct finding *report(const struct inquiry *inquiry, const struct incident *incident, const char *title)
{
    struct finding *finding = inquiry_finding(inquiry, incident, CAUSE_CONTEXT_MISUSE);
    finding_title(finding, "%s", title);
    evidence_call(finding, incident);
    return finding;
}

/* CUDA refuses the child of a fork(). The others lose their threads in it, and fail or wait for ever. */
static bool is_sign_of_fork(const struct process *process, const struct incident *incident)
{
    const struct call *call = incident->call;
    if (call->api == API_CUDA)
        return STATUS_IS(call, CUDA_ERROR_NOT_INITIALIZED);
    bool has_finished_work = process->last_success[ACTION_LAUNCH] &&
                             (process->last_success[ACTION_WAIT_CONTEXT] || process->last_success[ACTION_WAIT_STREAM] ||
                              process->last_success[ACTION_WAIT_EVENT]);
    if (has_finished_work || incident->fails_build)
        return false;
    if (!call->returned)
        return true;
    if (call->api == API_HIP)
        return STATUS_IS(call, CUDA_ERROR_NOT_INITIALIZED, HIP_ERROR_NO_DEVICE);
    return STATUS_IS(call, CL_DEVICE_NOT_AVAILABLE, CL_OUT_OF_RESOURCES) ||
           (call->action == ACTION_CREATE_CONTEXT && STATUS_IS(call, CL_INVALID_DEVICE, CL_OUT_OF_HOST_MEMORY));
}

/* A pool's worker hands its exception to the parent, which is then the one to fail, with no failed work of its own. */
static bool parent_failed_for_it(const struct inquiry *inquiry)
{
    array_each (item, &inquiry->model->processes) {
        const struct process *parent = *item;
        if (parent->pid != inquiry->process->parent_pid || strcmp(parent->host, inquiry->process->host) != 0)
            continue;
        array_each (failure, &parent->failures)
            if (weight_of((*failure)->call.action) == WEIGHT_WORK && !(*failure)->succeeded_at &&
                (*failure)->last_position > parent->last_success[ACTION_LAUNCH])
                return false;
        return process_failed(parent);
    }
    return false;
}

static struct finding *explain_fork(const struct inquiry *inquiry, const struct incident *incident)
{
    const struct process *process = inquiry->process;
    const struct call *call = incident->call;
    if (!process->inherits[call->api] || weight_of(call->action) == WEIGHT_CLEANUP ||
        !is_sign_of_fork(process, incident))
        return NULL;
    const char *api = api_name(call->api);
    struct finding *finding =
        report(inquiry, incident, phrase("%s was used in a process forked after it had started", api));
    finding_evidence(finding,
                     "pid %" PRIu32 " was forked from pid %" PRIu32 " with no exec, and a driver does not survive that",
                     process->pid, process->parent_pid);
    /* Workers ask whether they have a GPU, and do without; and the destructors of what they inherited wait. */
    bool stopped = process_failed(process) || parent_failed_for_it(inquiry) ||
                   (process_died(process) && inquiry->last_build < call->began);
    if (weight_of(call->action) < WEIGHT_WORK || (call->returned && action_is_wait(call->action)))
        finding->severity = stopped ? SEVERITY_ERROR : SEVERITY_NOTE;
    else if (!call->returned)
        finding->severity = SEVERITY_ERROR;
    finding_fix(
        finding,
        "start workers before the first %s call, even one that only counts devices, or start them with exec: in "
        "Python, multiprocessing.set_start_method(\"spawn\")",
        api);
    return finding;
}

static bool setup_failed_before(const struct inquiry *inquiry, const struct incident *incident)
{
    for (const struct incident *earlier = inquiry->incidents.items; earlier < incident; earlier++)
        if (earlier->call->api == API_CUDA && weight_of(earlier->call->action) == WEIGHT_SETUP &&
            !earlier->later_succeeded)
            return true;
    return false;
}

/* Runtimes find out whether there is a context by asking, and make one when a call says that there is none. */
static bool mattered(const struct inquiry *inquiry, const struct incident *incident)
{
    enum weight weight = weight_of(incident->call->action);
    if (setup_failed_before(inquiry, incident) || weight == WEIGHT_CLEANUP)
        return false;
    if (weight == WEIGHT_WORK)
        return !incident->later_succeeded || process_failed(inquiry->process);
    return process_failed(inquiry->process) && incident == &inquiry->incidents.items[inquiry->incidents.count - 1] &&
           !starts_with(incident->call->name, "cuCtxGet") &&
           !succeeded_after(inquiry->process, WEIGHT_QUESTION, incident->last_position);
}

static struct finding *explain_no_context(const struct inquiry *inquiry, const struct incident *incident,
                                          const struct refusal *refusal)
{
    const struct process *process = inquiry->process;
    const struct call *call = incident->call;
    bool is_uninitialised = STATUS_IS(call, CUDA_ERROR_NOT_INITIALIZED) && !process->forked &&
                            !process->last_success[ACTION_INITIALISE] && call->action != ACTION_INITIALISE &&
                            !process->dropped_events;
    bool has_none = STATUS_IS(call, CUDA_ERROR_INVALID_CONTEXT, CUDA_ERROR_INVALID_HANDLE) &&
                    refusal->limits.knows[LIMIT_CURRENT_CONTEXT] && !refusal->limits.values[LIMIT_CURRENT_CONTEXT] &&
                    (call->status == CUDA_ERROR_INVALID_CONTEXT || incident->launch);
    bool is_destroyed = STATUS_IS(call, CUDA_ERROR_CONTEXT_IS_DESTROYED);
    if (!(is_uninitialised || has_none || is_destroyed) || !mattered(inquiry, incident))
        return NULL;

    struct finding *finding = report(inquiry, incident,
                                     is_uninitialised ? "the CUDA driver was used before cuInit"
                                     : is_destroyed   ? "a CUDA context was used after it was destroyed"
                                                      : "the calling thread has no current CUDA context");
    if (is_uninitialised) {
        finding_fix(finding, "call cuInit(0) first");
    } else if (is_destroyed) {
        finding_fix(finding,
                    "destroy the context, or reset the device, only once every thread and library is done with it");
    } else if (refusal->thread_with_context) {
        finding_evidence(finding,
                         "thread %" PRIu32 " made the call; thread %" PRIu32 " has a context, but each has its own",
                         call->thread, refusal->thread_with_context);
        finding_fix(finding,
                    "in each new thread, first call cuCtxSetCurrent or cudaSetDevice (context.push() in PyCUDA)");
    } else {
        uint64_t made = process->last_success[ACTION_CREATE_CONTEXT];
        finding_evidence(finding, made && made < call->began ? "the one that was made is destroyed, popped or never set"
                                                             : "none had been made yet");
        finding_fix(finding,
                    "make one current first: cuDevicePrimaryCtxRetain and then cuCtxSetCurrent, or cudaSetDevice");
    }
    return finding;
}

static struct finding *explain_mixture(const struct inquiry *inquiry, const struct incident *incident,
                                       const struct refusal *refusal)
{
    const struct call *call = incident->call;
    bool is_opencl = call->api == API_OPENCL;
    if (is_opencl ? !STATUS_IS(call, CL_INVALID_CONTEXT, CL_INVALID_MEM_OBJECT, CL_INVALID_KERNEL_ARGS)
                  : !STATUS_IS(call, CUDA_ERROR_INVALID_CONTEXT, CUDA_ERROR_INVALID_HANDLE))
        return NULL;
    uint64_t current = refusal->limits.values[LIMIT_CURRENT_CONTEXT], expected = current;
    const char *owner = "the current context";
    const struct owned_handle *stranger = NULL;
    array_each (handle, &refusal->handles) {
        if (!expected) {
            expected = handle->context;
            owner = phrase("that of %s", handle->role);
        }
        stranger = !stranger && handle->context != expected ? handle : stranger;
    }
    if (!stranger || weight_of(call->action) < WEIGHT_WORK)
        return NULL;

    struct finding *finding =
        report(inquiry, incident, phrase("%s belongs to a context other than %s", stranger->role, owner));
    if (current)
        finding_evidence(finding, "context %#" PRIx64 " is current", current);
    array_each (handle, &refusal->handles)
        if (handle == stranger || handle == refusal->handles.items)
            finding_evidence(finding, "%s was made in context %#" PRIx64 " (call %" PRIu64 ")", handle->role,
                             handle->context, handle->made_by);
    finding_fix(finding, is_opencl ? "make the queue, the program and the buffers in one context"
                                   : "make that context current for the call, or have all the code share the device's "
                                     "primary context; with several GPUs, load the module on each");
    return finding;
}

struct finding *explain_context(const struct inquiry *inquiry, const struct incident *incident)
{
    const struct refusal *refusal = refusal_of(inquiry->process, incident->call);
    enum api api = incident->call->api;
    struct finding *finding = explain_fork(inquiry, incident);
    if (!finding && api == API_CUDA)
        finding = explain_no_context(inquiry, incident, refusal);
    if (!finding && (api == API_CUDA || api == API_OPENCL))
        finding = explain_mixture(inquiry, incident, refusal);
    return finding;
}
