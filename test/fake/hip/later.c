/* What releases after ROCm 5 added. The fake is built with this file and without it. */
#include "runtime.h"

struct configuration {
    struct shape shape;
    void *attributes;
    unsigned attribute_count;
};

EXPORT int hipGetDevicePropertiesR0600(char *properties, int ordinal)
{
    REQUIRE(properties, INVALID_VALUE);
    memset(properties, 0, 1472);
    describe_limits((int *)(properties + 320), (size_t *)(properties + 296));
    return describe_device(ordinal, properties, (size_t *)(properties + 288), properties + 1160,
                           (int *)(properties + 672));
}

EXPORT int hipModuleLaunchCooperativeKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                            unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                                            void *stream, void **arguments)
{
    struct shape shape = {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared, stream};
    return launch(function, shape, arguments, NULL);
}

EXPORT int hipLaunchKernelExC(const struct configuration *configuration, const void *stub, void **arguments)
{
    REQUIRE(configuration, INVALID_VALUE);
    return launch(stub, configuration->shape, arguments, NULL);
}

/* Not through dlsym(), whose results the shim would wrap by itself. */
EXPORT int hipGetProcAddress(const char *name, void **function, int version)
{
    REQUIRE(name && function, INVALID_VALUE);
    *function = strcmp(name, "hipLaunchKernelExC") == 0                 ? (void *)hipLaunchKernelExC
                : strcmp(name, "hipModuleLaunchCooperativeKernel") == 0 ? (void *)hipModuleLaunchCooperativeKernel
                : strcmp(name, "hipGetDeviceProperties") == 0 && version >= 600 ? (void *)hipGetDevicePropertiesR0600
                                                                                : NULL;
    return answer(*function ? SUCCESS : INVALID_VALUE);
}
