/*
 * Repeats launches that differ from each other in one input only, and prints each as a line: the call, the kernel, the
 * grid, the block, the shared bytes, the stream, the cluster, whether it is cooperative, and the arguments' bytes.
 * A second module then takes the first one's place, and perhaps its handles.
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "test/programs/cuda/scenario.h"

#define HEAD ".version 6.3\n.target sm_75\n.address_size 64\n"
#define KERNEL(name)                                                                                                   \
    ".visible .entry " name "(.param .u8 a, .param .u16 b, .param .align 1 .b8 c[3], .param .u32 d, "                  \
    ".param .align 4 .b8 e[12], .param .align 8 .b8 f[40])\n{\nret;\n}\n"

enum {
    ROUNDS = 6,
    SIZE = 64,
};

static const size_t offsets[] = {0, 2, 4, 8, 12, 24};
static const size_t padding[] = {1, 7};

struct launch {
    const char *name;
    CUfunction kernel;
    unsigned shape[7]; /* the grid, the block and the shared bytes */
    CUstream stream;
    bool is_configured, is_cooperative;
    unsigned cluster;
    uint8_t arguments[SIZE];
    uint8_t *home; /* where the arguments are passed from, if not the stack */
};

static void launch(struct launch it)
{
    void *list[COUNT_OF(offsets)];
    uint8_t *values = it.home ? memcpy(it.home, it.arguments, SIZE) : it.arguments;
    for (size_t i = 0; i < COUNT_OF(offsets); i++)
        list[i] = values + offsets[i];
    const unsigned *n = it.shape;
    CUlaunchAttribute attributes[2];
    CUlaunchConfig config = {n[0], n[1], n[2], n[3], n[4], n[5], n[6], it.stream, attributes, 0};
    if (it.cluster)
        attributes[config.numAttrs++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value.clusterDim = {it.cluster, 1, 1}};
    if (it.is_cooperative)
        attributes[config.numAttrs++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    if (it.is_configured)
        MUST(cuLaunchKernelEx, &config, it.kernel, list, NULL);
    else
        MUST(cuLaunchKernel, it.kernel, n[0], n[1], n[2], n[3], n[4], n[5], n[6], it.stream, list, NULL);

    printf("cuLaunchKernel%s %s [%u, %u, %u] [%u, %u, %u] %u %#zx [%u, 1, 1] %d ", it.is_configured ? "Ex" : "",
           it.name, n[0], n[1], n[2], n[3], n[4], n[5], n[6], (size_t)it.stream, it.cluster, it.is_cooperative);
    for (size_t i = 0; i < COUNT_OF(padding); i++)
        it.arguments[padding[i]] = 0;
    for (size_t i = 0; i < SIZE; i++)
        printf("%02x", it.arguments[i]);
    printf("\n");
}

static void launch_variants(struct launch plain, CUfunction twin, CUstream stream)
{
    struct launch variants[SIZE + 16];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(variants); i++)
        variants[i] = plain;
    for (size_t i = 0; i < SIZE; i++)
        variants[count++].arguments[i] ^= 1;
    for (size_t i = 0; i < COUNT_OF(plain.shape); i++)
        variants[count++].shape[i]++;
    variants[count++].stream = stream;
    variants[count].name = "twin";
    variants[count++].kernel = twin;
    if (plain.is_configured) {
        variants[count++].is_cooperative = true;
        variants[count++].cluster = 1;
        variants[count++].cluster = 2;
    }
    for (size_t i = 0; i < count; i++) {
        launch(plain);
        launch(variants[i]);
    }
}

static void use_module(const char *code, const char *name, CUstream stream)
{
    CUmodule module;
    CUfunction twin;
    struct launch plain = {.name = name, .shape = {2, 2, 2, 2, 2, 2, 2}};
    memset(plain.arguments, 0xa0, SIZE);
    MUST(cuModuleLoadData, &module, code);
    MUST(cuModuleGetFunction, &plain.kernel, module, name);
    MUST(cuModuleGetFunction, &twin, module, "twin");
    static uint8_t global[SIZE];
    uint8_t *heap = malloc(SIZE), *homes[] = {NULL, global, heap};
    for (size_t round = 0; round < 2 * ROUNDS; round++) {
        plain.is_configured = round % 2;
        plain.home = homes[round % COUNT_OF(homes)];
        launch_variants(plain, twin, stream);
    }
    free(heap);
    MUST(cuCtxSynchronize);
    MUST(cuModuleUnload, module);
}

int main(void)
{
    CUstream stream;
    start_driver();
    MUST(cuStreamCreate, &stream, 0);
    use_module(HEAD KERNEL("early") KERNEL("twin"), "early", stream);
    use_module(HEAD KERNEL("later") KERNEL("twin"), "later", stream);
    return 0;
}
