/* Launching a CUDA or HIP kernel. */
#include <limits.h>

#include "tools/replay/module.h"

bool module_check_geometry(const struct launch *launch, struct step_reply *reply)
{
    bool fits = launch->shared <= INT_MAX;
    for (size_t axis = 0; axis < COUNT_OF(launch->grid); axis++)
        fits &= launch->grid[axis] <= UINT_MAX && launch->block[axis] <= UINT_MAX && launch->cluster[axis] <= UINT_MAX;
    return fits || step_end(reply, STEP_SKIPPED, "the recorded geometry is out of range");
}

/* If the device cannot give what is asked, the launch says so. */
static void opt_in(void *function, const struct launch *launch)
{
    if (!gpu.set_attribute.call)
        return;
    /* Static shared memory counts towards the 48 KiB default too, so any dynamic amount may need this. */
    if (launch->shared)
        gpu.set_attribute.call(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)launch->shared);
    if (launch->cluster[0] * launch->cluster[1] * launch->cluster[2] > PORTABLE_CLUSTER_SIZE)
        gpu.set_attribute.call(function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
}

#define GEOMETRY(launch)                                                                                               \
    (launch)->grid[0], (launch)->grid[1], (launch)->grid[2], (launch)->block[0], (launch)->block[1],                   \
        (launch)->block[2], (launch)->shared

static int launch_in_clusters(void *function, const struct launch *launch, void **arguments)
{
    CUlaunchAttribute attributes[] = {
        {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
         .value.clusterDim = {launch->cluster[0], launch->cluster[1], launch->cluster[2]}},
        {.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1},
    };
    CUlaunchConfig configuration = {GEOMETRY(launch), NULL, attributes, launch->cooperative ? 2 : 1};
    return gpu.launch_extended.call(&configuration, function, arguments, NULL);
}

static bool start(void *function, const struct launch *launch, void **arguments, struct step_reply *reply)
{
    int status;
    if (launch->cluster[0] && gpu.launch_extended.call)
        status = launch_in_clusters(function, launch, arguments);
    else if (launch->cluster[0])
        return step_end(reply, STEP_SKIPPED, "this machine's driver cannot launch clusters");
    else if (launch->cooperative && gpu.launch_cooperative.call)
        status = gpu.launch_cooperative.call(function, GEOMETRY(launch), NULL, arguments);
    else if (launch->cooperative)
        return step_end(reply, STEP_SKIPPED, "this machine's driver has no cooperative launch");
    else
        status = gpu.launch.call(function, GEOMETRY(launch), NULL, arguments, NULL);

    /* With blocking launches, the launch itself reports the fault. */
    if (status_is_fault(gpu.api, status))
        return step_check(reply, STEP_FAILED, gpu.api, "the launch", status);
    return step_check(reply, STEP_SKIPPED, gpu.api, "the driver refused the launch: it", status);
}

bool module_launch(const struct launch *launch, const struct launch_inputs *inputs, struct step_reply *reply)
{
    if (!module_check_geometry(launch, reply))
        return false;
    void *function;
    const char *call;
    int status = module_find_function(launch->kernel->name, &function, &call);
    if (!step_check(reply, STEP_SKIPPED, gpu.api, call, status))
        return false;
    opt_in(function, launch);
    return start(function, launch, (void **)inputs->values.items, reply) && GPU_TRY(reply, STEP_FAILED, synchronise);
}
