/* Two statuses of cuInit that say what is wrong, in words that nobody would guess it from. */
#include <cuda.h>

#include "tools/rules/no_gpu.h"

struct finding *check_fabric(const struct attempt *attempt)
{
    if (attempt->api != API_CUDA || !STATUS_IS(attempt->call, CUDA_ERROR_SYSTEM_NOT_READY))
        return NULL;
    const char *release = attempt->process->kernel_module;
    struct finding *finding = attempt_finding(attempt, CAUSE_KERNEL_DRIVER_NOT_READY, ABSENCE_DEFECT);
    finding_title(finding, "CUDA found no GPU: the NVSwitch fabric between the GPUs has not been set up");
    finding_fix(finding, "on the host, install nvidia-fabricmanager %s and start its service",
                release ? release : "in the driver's version");
    return finding;
}

struct finding *check_address_space(const struct attempt *attempt)
{
    uint64_t limit = attempt->process->surroundings.address_space_limit;
    if (attempt->api != API_CUDA || !limit || !STATUS_IS(attempt->call, CUDA_ERROR_OUT_OF_MEMORY))
        return NULL;
    struct finding *finding = attempt_finding(attempt, CAUSE_OUT_OF_MEMORY, ABSENCE_DEFECT);
    finding_title(finding, "CUDA could not start in an address space that is limited to %s", phrase_size(limit));
    finding_evidence(finding, "the driver reserves far more addresses than it uses memory");
    finding_fix(finding, "run with `ulimit -v unlimited`, and have the job limit resident memory instead");
    return finding;
}
