/*
 * A CUDA driver and HIP runtime that accepts everything, and writes what it is asked to the file that WITNESS names.
 * Allocation N is at N << 32. Its one kernel takes a word, and a structure of three.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC visibility push(default)
#define ALIAS(name, other) extern __typeof__(other) name __attribute__((alias(#other)))

/* As cuda.h has them; its prototypes would not allow one function under both APIs' names. */
struct attribute {
    unsigned id, padding, value[16];
};

struct configuration {
    unsigned sizes[7];
    void *stream;
    const struct attribute *attributes;
    unsigned count;
};

enum {
    INFO_LOG_BUFFER = 3,
    ERROR_LOG_BUFFER_SIZE = 6
};

#define TELL(...)                                                                                                      \
    do {                                                                                                               \
        FILE *file = fopen(getenv("WITNESS"), "a");                                                                    \
        fprintf(file, __VA_ARGS__);                                                                                    \
        fclose(file);                                                                                                  \
    } while (0)

static int succeed(void)
{
    return 0;
}
ALIAS(cuInit, succeed);
ALIAS(hipInit, succeed);
ALIAS(cuDeviceGetName, succeed);
ALIAS(hipDeviceGetName, succeed);
ALIAS(cuDevicePrimaryCtxRetain, succeed);
ALIAS(cuCtxSetCurrent, succeed);
ALIAS(hipSetDevice, succeed);
ALIAS(cuCtxSynchronize, succeed);
ALIAS(hipDeviceSynchronize, succeed);
ALIAS(cuMemFree_v2, succeed);
ALIAS(hipFree, succeed);
ALIAS(cuModuleUnload, succeed);
ALIAS(hipModuleUnload, succeed);
ALIAS(cuModuleGetFunction, succeed);
ALIAS(hipModuleGetFunction, succeed);
ALIAS(cuLinkDestroy, succeed);

static int answer_one(int *answer)
{
    *answer = 1;
    return 0;
}
ALIAS(cuDriverGetVersion, answer_one);
ALIAS(hipDriverGetVersion, answer_one);
ALIAS(cuDeviceGetCount, answer_one);
ALIAS(hipGetDeviceCount, answer_one);
ALIAS(cuDeviceGet, answer_one);
ALIAS(hipDeviceGet, answer_one);
ALIAS(cuDeviceGetAttribute, answer_one);

int hipMalloc(uint64_t *address, size_t size)
{
    static uint64_t count;
    *address = ++count << 32;
    TELL("allocate %zu\n", size);
    return 0;
}
ALIAS(cuMemAlloc_v2, hipMalloc);

int hipMemset(uint64_t address, int value, size_t size)
{
    TELL("fill %#" PRIx64 " %d %zu\n", address, value, size);
    return 0;
}
ALIAS(cuMemsetD8_v2, hipMemset);

int hipModuleLoadData(void **module, const char *image)
{
    TELL("load %s\n", image);
    return 0;
}

static void tell_options(unsigned count, const unsigned *options, const uintptr_t *values)
{
    for (unsigned index = 0; index < count; index++)
        if (options[index] == INFO_LOG_BUFFER)
            strcpy((char *)values[index], "the driver's log");
        else if (options[index] < INFO_LOG_BUFFER || options[index] > ERROR_LOG_BUFFER_SIZE)
            TELL("option %u %" PRIuPTR "\n", options[index], values[index]);
}

int cuModuleLoadDataEx(void **module, const char *image, unsigned count, unsigned *options, uintptr_t *values)
{
    tell_options(count, options, values);
    return hipModuleLoadData(module, image);
}

int cuLinkCreate_v2(unsigned count, unsigned *options, uintptr_t *values, void **state)
{
    tell_options(count, options, values);
    return 0;
}

int cuLinkAddData_v2(void *state, int type, const char *data, size_t size, const char *name)
{
    TELL("add %d %s %zu %s\n", type, data, size, name);
    return 0;
}

int cuLinkComplete(void *state)
{
    TELL("complete\n");
    return 0;
}

int cuFuncSetAttribute(void *function, int attribute, int value)
{
    TELL("set %d %d\n", attribute, value);
    return 0;
}

static int tell_launch(const char *how, const unsigned *sizes, uint64_t *const *arguments)
{
    TELL("%s %u,%u,%u %u,%u,%u %u\n", how, sizes[0], sizes[1], sizes[2], sizes[3], sizes[4], sizes[5], sizes[6]);
    TELL("arguments %#" PRIx64 " {%#" PRIx64 " %#" PRIx64 " %#" PRIx64 "}\n", arguments[0][0], arguments[1][0],
         arguments[1][1], arguments[1][2]);
    return 0;
}

#define LAUNCH(name, how)                                                                                              \
    int name(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,    \
             unsigned block_z, unsigned shared, void *stream, uint64_t **arguments)                                    \
    {                                                                                                                  \
        return tell_launch(how, (unsigned[]){grid_x, grid_y, grid_z, block_x, block_y, block_z, shared}, arguments);   \
    }
LAUNCH(cuLaunchKernel, "launch")
LAUNCH(hipModuleLaunchKernel, "launch")
LAUNCH(cuLaunchCooperativeKernel, "cooperative")
LAUNCH(hipModuleLaunchCooperativeKernel, "cooperative")

int cuLaunchKernelEx(const struct configuration *configuration, void *function, uint64_t **arguments)
{
    for (unsigned index = 0; index < configuration->count; index++) {
        const struct attribute *attribute = &configuration->attributes[index];
        TELL("attribute %u %u,%u,%u\n", attribute->id, attribute->value[0], attribute->value[1], attribute->value[2]);
    }
    return tell_launch("extended", configuration->sizes, arguments);
}
