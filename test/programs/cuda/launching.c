/* Scenarios that differ in how they launch, and in what memory they give a kernel. */
#include "scenario.h"

#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    PAGE_BYTES = 4096
};

/* Four launches: plain, on a stream, with a configuration, and with the arguments packed in one buffer. */
void launch_every_way(char **words)
{
    CUcontext context;
    CUstream stream;
    CUevent done;
    MUST(cuInit, 0);
    MUST(cuCtxCreate, &context, NULL, 0, 0);
    MUST(cuStreamCreate, &stream, CU_STREAM_DEFAULT);
    MUST(cuEventCreate, &done, CU_EVENT_DEFAULT);
    CUfunction scale = load_function(words[0], "scale");
    struct {
        CUdeviceptr values;
        float factor;
        unsigned count;
    } packed = {upload_values(), 2, VALUE_COUNT};

    launch_scale(scale, packed.values, NULL);
    MUST(cuStreamSynchronize, NULL);
    launch_scale(scale, packed.values, stream);

    void *arguments[] = {&packed.values, &packed.factor, &packed.count};
    CUlaunchConfig configuration = {VALUE_COUNT / BLOCK_WIDTH, 1, 1, BLOCK_WIDTH, 1, 1, 0, stream, NULL, 0};
    MUST(cuLaunchKernelEx, &configuration, scale, arguments, NULL);

    size_t size = sizeof packed;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
    MUST(cuLaunchKernel, scale, VALUE_COUNT / BLOCK_WIDTH, 1, 1, BLOCK_WIDTH, 1, 1, 0, stream, NULL, extra);

    float host[VALUE_COUNT];
    MUST(cuMemcpyDtoHAsync, host, packed.values, VALUES_SIZE, stream);
    MUST(cuEventRecord, done, stream);
    MUST(cuEventSynchronize, done);
    printf("last value %g\n", host[VALUE_COUNT - 1]);
    MUST(cuEventDestroy, done);
    MUST(cuStreamDestroy, stream);
    MUST(cuCtxDestroy, context);
}

/* The bad launch is the last before the wait: a later one might or might not see the fault. */
void launch_on_host_memory(char **words)
{
    start_driver();
    CUfunction scale = load_function(words[0], "scale");
    launch_scale(scale, upload_values(), NULL);
    launch_scale(scale, (CUdeviceptr)calloc(1, VALUES_SIZE), NULL);
    TRY(cuCtxSynchronize);
    upload_values();
}

static CUdeviceptr allocate_shared(const char *kind)
{
    CUdeviceptr address;
    void *host;
    if (strcmp(kind, "managed") == 0) {
        MUST(cuMemAllocManaged, &address, PAGE_BYTES, CU_MEM_ATTACH_GLOBAL);
    } else if (strcmp(kind, "pinned") == 0) {
        MUST(cuMemHostAlloc, &host, PAGE_BYTES, 0);
        address = (CUdeviceptr)host;
    } else if (strcmp(kind, "registered") == 0) {
        host = aligned_alloc(PAGE_BYTES, PAGE_BYTES);
        MUST(cuMemHostRegister, host, PAGE_BYTES, CU_MEMHOSTREGISTER_DEVICEMAP);
        MUST(cuMemHostGetDevicePointer, &address, host, 0);
    } else {
        errx(2, "no such kind of memory: %s", kind);
    }
    return address;
}

/* Host memory that a kernel may use. The pointer is to the middle of it. */
void launch_on_shared_memory(char **words)
{
    start_driver();
    float *values = (float *)allocate_shared(words[0]) + VALUE_COUNT;
    for (int index = 0; index < VALUE_COUNT; index++)
        values[index] = index;
    launch_scale(load_function(words[1], "scale"), (CUdeviceptr)values, NULL);
    MUST(cuCtxSynchronize);
    printf("last value %g\n", values[VALUE_COUNT - 1]);
}

/* Host addresses that the kernel never follows: one as a number, and one inside a struct. */
void launch_with_unused_addresses(char **words)
{
    start_driver();
    CUdeviceptr out = upload_values();
    uint64_t number = (uintptr_t)malloc(1);
    struct {
        const void *owner;
        uint64_t serial;
    } label = {malloc(1), 7};
    void *arguments[] = {&out, &number, &label};
    MUST(cuLaunchKernel, load_function(words[0], "stamp"), 1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL);
    MUST(cuCtxSynchronize);
    puts("stamped");
}

/* As libgomp does: asks for the current device to learn whether there is a context yet. */
void probe_context(char **words)
{
    CUdevice device;
    MUST(cuInit, 0);
    if (TRY(cuCtxGetDevice, &device) != CUDA_SUCCESS)
        start_driver();
    run_module(load_module(words[0]));
}

void die_between_calls(char **words)
{
    load_data(words);
    raise(SIGKILL);
}
