/*
 * unexplained-failure: a failure that mattered, and that no rule has evidence about. Healthy programs make failing
 * calls all the time, so most of this file is about which ones to pass over.
 */
#include <CL/cl_ext.h>
#include <cuda.h>

#include "format/trace/record.h"
#include "tools/rules/evidence.h"
#include "tools/rules/no_gpu.h"
#include "tools/rules/recovery.h"
#include "tools/rules/targets.h"

#define MOST_FAILED_LOADS 2

/* What runtimes ask as a matter of course, and what a destructor gets once the driver has shut down. */
static bool is_routine(const struct call *call)
{
    if (call->action == ACTION_FIND_FUNCTION)
        return true;
    return call->api == API_CUDA &&
           (STATUS_IS(call, CUDA_ERROR_DEINITIALIZED) ||
            (call->action == ACTION_QUERY && STATUS_IS(call, CUDA_ERROR_INVALID_CONTEXT, CUDA_ERROR_NOT_INITIALIZED)));
}

static bool outer_call_failed(const struct inquiry *inquiry, const struct incident *incident)
{
    for (const struct incident *later = incident + 1; later < inquiry->incidents.items + inquiry->incidents.count;
         later++)
        if (later->call->number == incident->call->parent)
            return true;
    return false;
}

/* Whether the program did anything that counts after a failed question. */
static bool was_last_word(const struct inquiry *inquiry, const struct incident *incident)
{
    for (const struct incident *later = incident + 1; later < inquiry->incidents.items + inquiry->incidents.count;
         later++)
        if (weight_of(later->call->action) >= weight_of(incident->call->action) && !is_routine(later->call))
            return false;
    return !succeeded_after(inquiry->process, WEIGHT_SETUP, incident->last_position) && !incident->later_succeeded;
}

/* False if the failure is not worth a finding. */
static bool weigh(const struct inquiry *inquiry, const struct incident *incident, enum severity *severity)
{
    const struct process *process = inquiry->process;
    const struct call *call = incident->call;
    enum aftermath aftermath = aftermath_of(inquiry, incident);
    *severity = severity_of(inquiry, incident);
    if (call->reports_fault)
        return true;
    /* What a driver or runtime tries inside a call is its own affair, unless that call fails too. */
    if (is_routine(call) || (call->parent && call->api != API_OPENCL && !outer_call_failed(inquiry, incident)))
        return false;
    if (incident->fails_build && incident->build->kind == BUILD_CHILD)
        return process_failed(process) && aftermath == AFTERMATH_STOPPED;
    if (incident->fails_build)
        return true;

    bool tells_of_command = record_find(call->outputs, FIELD_ERROR).kind != VALUE_NONE && call->api == API_OPENCL;
    switch (tells_of_command ? WEIGHT_WORK : weight_of(call->action)) {
    case WEIGHT_WORK:
        return aftermath == AFTERMATH_STOPPED || (*severity == SEVERITY_ERROR && !incident->later_succeeded);
    case WEIGHT_SETUP:
        if (process_failed(process) || (process_died(process) && !process->last_success[ACTION_CREATE_CONTEXT]))
            return aftermath == AFTERMATH_STOPPED && !succeeded_after(process, WEIGHT_SETUP, incident->last_position);
        /* The program may have meant to do without a GPU; but if it never got one, its user may not know. */
        *severity = SEVERITY_NOTE;
        return process->devices.count == 0 && !succeeded_after(process, WEIGHT_SETUP, incident->last_position);
    case WEIGHT_QUESTION:
        return process_failed(process) && was_last_word(inquiry, incident);
    case WEIGHT_CLEANUP:
        break;
    }
    /* As likely an effect of the program's end as its cause. */
    *severity = SEVERITY_WARNING;
    return process_failed(process) && was_last_word(inquiry, incident);
}

static void describe_loads(struct finding *finding, const struct process *process, const struct call *call)
{
    size_t count = 0;
    array_each (load, &process->loads)
        if ((*load)->error && (*load)->during == call->number && ++count <= MOST_FAILED_LOADS)
            finding_evidence(finding, "during that call, perhaps harmlessly, the loader said: %s", (*load)->error);
    if (count == 0)
        finding_evidence(finding, "ruled out: no library failed to load during the call");
}

static void describe_build(struct finding *finding, const struct process *process, const struct incident *incident)
{
    const struct build *build = incident->build;
    const struct image *image = image_of(build);
    const struct device *device = device_of(process, build);
    evidence_call(finding, incident);
    if (build->kind == BUILD_CHILD)
        finding_evidence(finding, "command: %s", phrase_options(build));
    else
        finding_evidence(finding, "%s", phrase_of(call_describe(process, incident->call)));
    evidence_log(finding, build);
    if (!image || !device || !device->target)
        return;
    array_each (member, &image->targets) {
        if (member->target[0] && member_runs_on(member, device)) {
            finding_evidence(finding, "ruled out: a wrong architecture, since %s fits %s", member->target,
                             phrase_device(device));
            return;
        }
    }
}

static void describe_failed_start(struct finding *finding, const struct process *process,
                                  const struct incident *incident)
{
    const char *name = incident->call->name;
    finding_title(finding, "the compiler %s did not start", name);
    describe_build(finding, process, incident);
    finding_fix(finding, "check that %s is installed and executable, at that path or on PATH", name);
}

static void describe_fault(struct finding *finding, const struct process *process)
{
    finding->repeats = 0;
    finding_evidence(finding,
                     "that status reports an earlier fault on the device, but no recorded launch was unfinished%s",
                     process->dropped_events ? "; the size cap may have dropped it" : "");
    finding_fix(finding,
                "look for work that cltrace does not see, such as another process's or a conditional graph node's");
}

/* The arguments of such a call are seldom the trouble. */
static void describe_fruitless_search(struct finding *finding, const struct process *process, const struct call *call)
{
    array_each (load, &process->loads)
        if ((*load)->result && loads_icd(process, *load))
            finding_evidence(finding, "the OpenCL driver %s did load", (*load)->name);
    uint64_t wanted = record_number(call->inputs, FIELD_TYPE);
    if (STATUS_IS(call, CL_DEVICE_NOT_FOUND) && wanted != CL_DEVICE_TYPE_ALL)
        finding_fix(finding, "ask every platform, or ask for any type of device");
    finding_fix(finding, "check that the device's own OpenCL driver is installed: `cltrace-report doctor` lists the "
                         "devices that work");
}

struct finding *report_unexplained(const struct inquiry *inquiry, const struct incident *incident)
{
    const struct process *process = inquiry->process;
    const struct call *call = incident->call;
    enum severity severity;
    if (!weigh(inquiry, incident, &severity))
        return NULL;

    struct finding *finding = inquiry_finding(inquiry, incident, CAUSE_UNEXPLAINED_FAILURE);
    finding->severity = severity;
    if (incident->fails_build && incident->build->start_error) {
        describe_failed_start(finding, process, incident);
        return finding;
    }
    finding_title(finding, "%s, and the trace does not show why",
                  call->failed ? phrase_outcome(call) : phrase("the build of %s failed", call->name));
    if (incident->fails_build)
        describe_build(finding, process, incident);
    else
        finding_evidence(finding, "%.300s (%s)", phrase_of(call_describe(process, call)), phrase_place(NULL, call));
    if (call->kernel_name)
        finding_evidence(finding, "the kernel: %s", phrase_symbol(call->kernel_name));
    evidence_driver_words(finding, process, call);
    evidence_file_failures(finding, process, call);

    if (call->reports_fault) {
        describe_fault(finding, process);
    } else if (call->api == API_OPENCL && STATUS_IS(call, CL_DEVICE_NOT_FOUND, CL_PLATFORM_NOT_FOUND_KHR)) {
        describe_loads(finding, process, call);
        describe_fruitless_search(finding, process, call);
    } else {
        describe_loads(finding, process, call);
        finding_fix(finding, "check these arguments against the documentation of %s", call->name);
    }
    finding_fix(finding, "`cltrace-report log` shows the calls that led here");
    return finding;
}
