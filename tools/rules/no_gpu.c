#include "tools/rules/no_gpu.h"
#include "format/trace/record.h"

#include <CL/cl_ext.h>
#include <cuda.h>
#include <signal.h>

#include "tools/rules/evidence.h"
#include "tools/rules/recovery.h"

#define SIGNAL_STATUS 128

/* What the call itself shows comes before what is inferred from the machine's state. */
static check *const checks[] = {
    check_refused_libcuda, check_fabric,          check_address_space,    check_all_hidden,
    check_icd_loads,       check_libcuda_version, check_nodes_tried,      check_choice_of_devices,
    check_driver_parts,    check_nodes_present,   check_icd_registration, check_pocl_choice,
};

enum api api_of_library(const char *path)
{
    if (same_library_stem(path, "libcuda"))
        return API_CUDA;
    return is_icd_loader(path) ? API_OPENCL : same_library_stem(path, "libamdhip64") ? API_HIP : API_NONE;
}

static bool needs_device(enum action action)
{
    bool may_be_offline = action_registers(action) || action == ACTION_CREATE_PROGRAM || action == ACTION_ADD_INPUT ||
                          action == ACTION_COMPILE || action == ACTION_LINK;
    return action == ACTION_CREATE_CONTEXT || (weight_of(action) == WEIGHT_WORK && !may_be_offline);
}

bool used_device_after(const struct process *process, uint64_t position)
{
    for (enum action action = 0; action < ACTION_COUNT; action++)
        if (needs_device(action) && process->last_success[action] > position)
            return true;
    return false;
}

static bool comes_from_outside(int signal)
{
    return signal == SIGTERM || signal == SIGINT || signal == SIGKILL || signal == SIGHUP || signal == SIGPIPE;
}

/* Pools end their workers with a signal, and a trace cannot always tell that from a crash. */
static bool ended_badly(const struct inquiry *inquiry)
{
    const struct process *process = inquiry->process;
    if (process->end == END_SIGNALLED)
        return !comes_from_outside(process->end_value);
    /* As a program does that catches the signal to clean up. */
    if (process->end == END_EXITED &&
        (process->end_value == SIGNAL_STATUS + SIGINT || process->end_value == SIGNAL_STATUS + SIGTERM))
        return false;
    if (process->end != END_UNKNOWN)
        return process_failed(process);
    array_each (item, &inquiry->model->processes) {
        const struct process *other = *item;
        if (other->pid == process->parent_pid && other->end == END_EXITED && strcmp(other->host, process->host) == 0)
            return process_failed(other);
    }
    return true;
}

static bool tried_to_work(const struct inquiry *inquiry, enum api api)
{
    array_each (incident, &inquiry->incidents)
        if (incident->call->api == api && weight_of(incident->call->action) == WEIGHT_WORK &&
            incident->call->action != ACTION_SET_DEVICE)
            return true;
    return false;
}

static bool turned_elsewhere(const struct inquiry *inquiry, enum api api, uint64_t position)
{
    array_each (incident, &inquiry->incidents) {
        const struct call *call = incident->call;
        if (call->api != api && call->began > position && status_says_no_gpu(call->api, call->status))
            return true;
    }
    array_each (load, &inquiry->process->loads) {
        enum api sought =
            (*load)->name && (*load)->error && !(*load)->during ? api_of_library((*load)->name) : API_NONE;
        if (sought != API_NONE && sought != api && (*load)->position > position)
            return true;
    }
    return false;
}

/* `types` is of OpenCL's device types; 0 for any device. */
static bool has_device(const struct process *process, enum api api, uint64_t types)
{
    array_each (device, &process->devices)
        if ((*device)->api == api && (!types || (*device)->type & types))
            return true;
    return false;
}

static bool built_after(const struct process *process, uint64_t wall_time_ns)
{
    array_each (build, &process->builds)
        if (process->wall_time_ns + (*build)->call.began_ns > wall_time_ns)
            return true;
    return false;
}

/* Programs probe in a child, which answers with its exit status, so that a bad driver cannot take them down. */
static bool parent_used_another_api(const struct inquiry *inquiry, enum api api)
{
    const struct process *child = inquiry->process;
    array_each (item, &inquiry->model->processes) {
        const struct process *parent = *item;
        if (parent->pid != child->parent_pid || strcmp(parent->host, child->host) != 0 || has_device(parent, api, 0) ||
            !used_device_after(parent, 0))
            continue;
        if ((!process_failed(parent) && !process_died(parent)) || built_after(parent, child->wall_time_ns))
            return true;
    }
    return false;
}

enum severity weigh_absence(const struct inquiry *inquiry, enum api api, uint64_t position, enum absence absence)
{
    const struct process *process = inquiry->process;
    enum severity unproven = absence == ABSENCE_DEFECT ? SEVERITY_WARNING : SEVERITY_NOTE;
    bool failed = ended_badly(inquiry);
    if (used_device_after(process, position) || (!failed && used_device_after(process, 0)))
        return SEVERITY_NOTE;
    if (api != API_NONE && parent_used_another_api(inquiry, api))
        return SEVERITY_NOTE;
    if (process->last_success[ACTION_LIST_DEVICES] > position)
        return failed ? unproven : SEVERITY_NOTE;
    if (tried_to_work(inquiry, api))
        return SEVERITY_ERROR;
    /* Of several APIs that are simply not there, the last was the program's last hope. */
    if (absence == ABSENCE_PLAIN && api != API_NONE && turned_elsewhere(inquiry, api, position))
        return SEVERITY_NOTE;
    return failed ? SEVERITY_ERROR : unproven;
}

struct finding *attempt_finding(const struct attempt *attempt, enum cause cause, enum absence absence)
{
    struct finding *finding = inquiry_finding(attempt->inquiry, attempt->incident, cause);
    finding->severity = weigh_absence(attempt->inquiry, attempt->api, attempt->incident->last_position, absence);
    evidence_call(finding, attempt->incident);
    return finding;
}

/* A driver that failed to start answers every later call with that, or with "not initialised". */
static const struct call *failed_cuda_start(const struct inquiry *inquiry, const struct incident *incident)
{
    for (const struct incident *earlier = inquiry->incidents.items; earlier <= incident; earlier++) {
        const struct call *call = earlier->call;
        if (call->api == API_CUDA && call->returned &&
            (call->action == ACTION_INITIALISE || status_says_no_gpu(API_CUDA, call->status)))
            return earlier == incident || STATUS_IS(incident->call, call->status, CUDA_ERROR_NOT_INITIALIZED) ? call
                                                                                                              : NULL;
    }
    return NULL;
}

static bool begin_opencl(struct attempt *attempt)
{
    const struct call *call = attempt->call;
    const struct process *process = attempt->process;
    if (!call->returned || !status_says_no_gpu(API_OPENCL, call->status))
        return false;
    attempt->has_platform = STATUS_IS(call, CL_DEVICE_NOT_FOUND);
    bool has_driver = false;
    array_each (load, &process->loads) {
        const struct icd_library *icd = loads_icd(process, *load) ? icd_library_named((*load)->name) : NULL;
        has_driver |= loads_icd(process, *load) && (*load)->result;
        if (icd && (*load)->result)
            attempt->vendors |= icd->vendor;
    }
    /* Without any platform, a NULL one is invalid. Otherwise the program passed a wrong one. */
    if (STATUS_IS(call, CL_INVALID_PLATFORM)) {
        array_each (incident, &attempt->inquiry->incidents)
            has_driver &= incident->call->api != API_OPENCL || !STATUS_IS(incident->call, CL_PLATFORM_NOT_FOUND_KHR);
        return !has_driver && !has_device(process, API_OPENCL, 0);
    }
    uint64_t wanted = record_number(call->inputs, FIELD_TYPE);
    if (attempt->has_platform && !(wanted & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT)))
        return false;
    return !has_device(process, API_OPENCL, attempt->has_platform ? wanted : 0);
}

/* False if the incident is not about a missing GPU. */
static bool begin(struct attempt *attempt)
{
    const struct call *call = attempt->call;
    switch (attempt->api) {
    case API_OPENCL:
        return begin_opencl(attempt);
    case API_HIP:
        attempt->vendors = VENDOR_AMD;
        return !call->returned || status_says_no_gpu(API_HIP, call->status);
    case API_CUDA:
        attempt->vendors = VENDOR_NVIDIA;
        attempt->call = failed_cuda_start(attempt->inquiry, attempt->incident);
        /* Neither a bad argument nor a fork says anything of the machine. */
        return attempt->call && !STATUS_IS(attempt->call, CUDA_ERROR_INVALID_VALUE) &&
               !(attempt->process->forked && STATUS_IS(attempt->call, CUDA_ERROR_NOT_INITIALIZED));
    default:
        return false;
    }
}

struct finding *explain_no_gpu(const struct inquiry *inquiry, const struct incident *incident)
{
    struct attempt attempt = {inquiry, incident, inquiry->process, incident->call, .api = incident->call->api};
    if (attempt.api != API_OPENCL && has_device(inquiry->process, attempt.api, 0))
        return check_ordinal(&attempt);
    if (!begin(&attempt))
        return NULL;
    if (!incident->call->returned)
        return check_nodes_tried(&attempt);
    struct finding *finding = NULL;
    for (size_t index = 0; index < COUNT_OF(checks) && !finding; index++)
        finding = checks[index](&attempt);
    return finding;
}

void note_unreachable_gpus(const struct inquiry *inquiry)
{
    note_failed_loads(inquiry);
    if (!inquiry_errors(inquiry) && ended_badly(inquiry)) {
        note_missing_function(inquiry);
        note_unused_libcuda(inquiry);
        note_rank_without_device(inquiry);
    }
}
