/* kernel-driver-not-ready and access-denied: HIP found no GPU, because its runtime could not open a device node. */
#include <cuda.h>
#include <errno.h>
#include <inttypes.h>

#include "tools/rules/evidence.h"
#include "tools/rules/recovery.h"

#define COMPUTE_NODE "/dev/kfd"
#define RENDER_NODES "/dev/dri/renderD"

static bool may_mean_no_gpu(const struct call *call)
{
    return call->api == API_HIP && (!call->returned || STATUS_IS(call, CUDA_ERROR_NO_DEVICE, CUDA_ERROR_INVALID_DEVICE,
                                                                 CUDA_ERROR_NOT_INITIALIZED));
}

static bool found_gpu(const struct process *process)
{
    array_each (device, &process->devices)
        if ((*device)->api == API_HIP)
            return true;
    return false;
}

static bool is_refusal(const struct file_failure *failure)
{
    return failure->error == EACCES || failure->error == EPERM;
}

/* The runtime may try only once, and so in an earlier call. It tries render nodes that need not exist. */
static const struct file_failure *failed_node(const struct process *process, const struct call *call)
{
    array_each (failure, &process->file_failures) {
        bool is_absent = failure->error == ENOENT || failure->error == ENODEV || failure->error == ENXIO;
        bool counts = strcmp(failure->path, COMPUTE_NODE) == 0
                          ? is_absent || is_refusal(failure)
                          : starts_with(failure->path, RENDER_NODES) && is_refusal(failure);
        if (counts && failure->position < call->ended)
            return failure;
    }
    return NULL;
}

/* A program that only asks for a GPU, and ends well without one, meant to. */
static bool needed_gpu(const struct inquiry *inquiry)
{
    array_each (incident, &inquiry->incidents)
        if (incident->call->api == API_HIP && weight_of(incident->call->action) == WEIGHT_WORK)
            return true;
    return process_failed(inquiry->process) || process_died(inquiry->process);
}

static void suggest_passing_nodes(struct finding *finding, const char *container)
{
    if (strcmp(container, "Docker") == 0 || strcmp(container, "Podman") == 0)
        finding_fix(finding, "start the container with --device " COMPUTE_NODE " --device /dev/dri");
    else if (strcmp(container, "Apptainer") == 0 || strcmp(container, "Singularity") == 0)
        finding_fix(finding, "start the container with --rocm");
    else if (strcmp(container, "Kubernetes") == 0)
        finding_fix(finding, "request amd.com/gpu in the pod's limits");
    else
        finding_fix(finding, "give the container the host's " COMPUTE_NODE " and /dev/dri");
}

struct finding *explain_hip_driver(const struct inquiry *inquiry, const struct incident *incident)
{
    const struct process *process = inquiry->process;
    const struct file_failure *node =
        may_mean_no_gpu(incident->call) && !found_gpu(process) ? failed_node(process, incident->call) : NULL;
    if (!node)
        return NULL;

    bool is_denied = is_refusal(node);
    struct finding *finding =
        inquiry_finding(inquiry, incident, is_denied ? CAUSE_ACCESS_DENIED : CAUSE_KERNEL_DRIVER_NOT_READY);
    if (!needed_gpu(inquiry))
        finding->severity = SEVERITY_NOTE;
    finding_title(finding, "HIP found no GPU: %s",
                  is_denied ? phrase("the process may not open %s", node->path)
                            : "AMD's kernel driver is not there at " COMPUTE_NODE);
    evidence_call(finding, incident);
    finding_evidence(finding, "during %s, the runtime could not open %s: %s",
                     happened_during(incident->call, node->position) || !node->during_name ? "that call"
                                                                                           : node->during_name,
                     node->path, strerror(node->error));
    if (process->container) {
        finding_evidence(finding, "the process ran in %s", process->container);
        suggest_passing_nodes(finding, process->container);
    }
    if (node->error == EACCES)
        finding_fix(finding, "add user %" PRIu32 " to the group that owns %s, usually render or video", process->user,
                    node->path);
    else if (is_denied)
        finding_fix(finding, "have the job, cgroup or sandbox allow the device; under Slurm, ask for a GPU");
    else
        finding_fix(finding, "check that the %s has an AMD GPU, and that its amdgpu module is loaded",
                    process->container ? "host" : "machine");
    return finding;
}
