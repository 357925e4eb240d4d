/* launch-over-limit: a launch's shape breaks a limit of the device or the kernel. Only a broken inequality counts. */
#include <CL/cl.h>
#include <cuda.h>
#include <inttypes.h>

#include "format/api/hip_abi.h"
#include "format/trace/record.h"
#include "tools/rules/evidence.h"
#include "tools/rules/launch_shape.h"

static bool refuses_shape(const struct call *call)
{
    if (call->api == API_OPENCL)
        return STATUS_IS(call, CL_INVALID_WORK_GROUP_SIZE, CL_INVALID_WORK_ITEM_SIZE, CL_INVALID_GLOBAL_WORK_SIZE,
                         CL_OUT_OF_RESOURCES);
    return STATUS_IS(call, CUDA_ERROR_INVALID_VALUE, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES,
                     CUDA_ERROR_INVALID_CLUSTER_SIZE, HIP_ERROR_INVALID_CONFIGURATION);
}

static struct finding *check_accepted(const struct inquiry *inquiry, const struct incident *incident,
                                      const struct launch *launch)
{
    const struct build *build = launch->kernel->build;
    const struct device *device = build && build->devices.count <= 1 ? device_of(inquiry->process, build) : NULL;
    return device && launch->call.api == API_OPENCL ? check_launch_memory(inquiry, incident, launch, &device->limits)
                                                    : NULL;
}

/* PoCL accepts a launch with too much local memory, and aborts when it comes to run it. */
static struct finding *explain_death(const struct inquiry *inquiry, const struct incident *incident)
{
    const struct process *process = inquiry->process;
    struct finding *finding = incident->launch ? check_accepted(inquiry, incident, incident->launch) : NULL;
    if (incident->call->api != API_OPENCL || incident->fails_build || !process->in_flight.count)
        return finding;
    array_each (candidate, &process->in_flight.items[process->in_flight.count - 1]->candidates)
        finding = finding ? finding : check_accepted(inquiry, incident, candidate->launch);
    return finding;
}

static struct finding *explain_opt_in(const struct inquiry *inquiry, const struct incident *incident,
                                      const struct limits *limits)
{
    const struct call *call = incident->call;
    uint64_t asked = record_number(call->inputs, FIELD_VALUE), own = limits->values[LIMIT_KERNEL_SHARED];
    uint64_t most = limits->values[LIMIT_SHARED];
    if (record_number(call->inputs, FIELD_QUERY) != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES || most <= own ||
        asked <= most - own || !incident->symbol)
        return NULL;
    struct finding *finding = inquiry_finding(inquiry, incident, CAUSE_LAUNCH_OVER_LIMIT);
    finding_title(finding, "%.120s asked for %" PRIu64 " bytes of dynamic shared memory; the device allows %" PRIu64,
                  phrase_symbol(incident->symbol), asked, most - own);
    evidence_call(finding, incident);
    finding_fix(finding, "use smaller tiles or fewer pipeline stages: the kernel may have been tuned for a larger GPU");
    return finding;
}

struct finding *explain_launch_limit(const struct inquiry *inquiry, const struct incident *incident)
{
    const struct call *call = incident->call;
    if (!call->returned)
        return explain_death(inquiry, incident);
    if (!refuses_shape(call))
        return NULL;
    const struct refusal *refusal = refusal_of(inquiry->process, call);
    const struct limits *limits = refusal->device ? &refusal->device->limits : &refusal->limits;
    if (call->action == ACTION_SET_KERNEL_ATTRIBUTE)
        return explain_opt_in(inquiry, incident, limits);
    return incident->launch ? check_launch_shape(inquiry, incident, limits) : NULL;
}
