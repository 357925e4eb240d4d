/* A CUDA or HIP launch. */
#include <inttypes.h>

#include "tools/emit/dialect.h"
#include "tools/replay/module.h"

static const char *triple(const uint64_t *sizes)
{
    return phrase("%" PRIu64 ", %" PRIu64 ", %" PRIu64, sizes[0], sizes[1], sizes[2]);
}

static void add_arguments(struct emission *emission, const struct launch *launch)
{
    struct text list = {0};
    for (size_t index = 0; index < launch->arguments.count; index++) {
        argument_declare(emission, index);
        text_separate(&list, ", ");
        text_add(&list, "&argument_%zu", index);
    }
    code_line(emission, "void *arguments[] = {%s};", launch->arguments.count ? text_string(&list) : "NULL");
    text_free(&list);
}

static void add_cluster_launch(struct emission *emission, const struct launch *launch, const char *geometry)
{
    if (launch->cluster[0] * launch->cluster[1] * launch->cluster[2] > PORTABLE_CLUSTER_SIZE)
        code_line(emission, "cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);");
    code_line(emission, "CUlaunchAttribute attributes[] = {");
    code_line(emission, "{.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value.clusterDim = {%s}},",
              triple(launch->cluster));
    if (launch->cooperative)
        code_line(emission, "{.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1},");
    code_line(emission, "};");
    code_line(emission, "CUlaunchConfig configuration = {%s, NULL, attributes, COUNT_OF(attributes)};", geometry);
    code_line(emission, "CHECK(cuLaunchKernelEx(&configuration, kernel, arguments, NULL));");
}

static void add_start(struct emission *emission, const struct launch *launch, bool is_hip)
{
    const char *geometry = phrase("/* grid */ %s, /* block */ %s, /* shared */ %" PRIu64, triple(launch->grid),
                                  triple(launch->block), launch->shared);
    const char *prefix = is_hip ? "hipModule" : "cu";
    if (launch->shared && !is_hip)
        code_line(emission, "cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, %" PRIu64 ");",
                  launch->shared);
    if (launch->cluster[0] && !is_hip)
        add_cluster_launch(emission, launch, geometry);
    else if (launch->cooperative)
        code_line(emission, "CHECK(%sLaunchCooperativeKernel(kernel, %s, NULL, arguments));", prefix, geometry);
    else
        code_line(emission, "CHECK(%sLaunchKernel(kernel, %s, NULL, arguments, NULL));", prefix, geometry);
    code_line(emission, "CHECK(%sSynchronize());", is_hip ? "hipDevice" : "cuCtx");
}

void module_launch_add(struct emission *emission, bool is_library)
{
    const struct launch *launch = emission->step->launch;
    const char *holder = is_library ? "library" : "module";
    bool is_hip = emission->step->build->call.api == API_HIP;
    emission_require(emission, module_check_geometry(launch, emission->reply));
    code_line(emission, "%s kernel = kernel_of_%s(code, %s);", is_hip ? "hipFunction_t" : "CUfunction", holder,
              literal(launch->kernel->name));
    array_each (region, &emission->regions) {
        if (is_object((*region)->recorded.kind))
            emission_refuse(emission, "one of its arguments is an OpenCL object");
        if (is_variable(*region))
            code_line(emission, "find_in_%s(&%s, code);", holder, region_expression(emission, *region));
    }
    code_line(emission, "restore_memory();");
    code_gap(emission);
    add_arguments(emission, launch);
    code_gap(emission);
    add_start(emission, launch, is_hip);
}
