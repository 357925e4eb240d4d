/*
 * cuda_launches PTX THREADS [CUPTI_LIBRARY] times a launch with three arguments: through the real function, as the
 * program calls it, and through the real function with an empty CUPTI callback.
 */
#include <cuda.h>
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>

#include "test/bench/timing.h"

enum {
    MOST_THREADS = 64,
    BATCH = 800, /* fewer than the driver queues, so that a launch never waits for the device */
    CUPTI_DRIVER_DOMAIN = 1,
};

static CUcontext context;
static CUfunction scale;
static CUdeviceptr values;
static CUstream streams[MOST_THREADS];
static __typeof__(&cuLaunchKernel) real_call;
static void *subscriber;
static int (*enable_callbacks)(uint32_t enable, void *subscriber, int domain);

static void ignore_callback(void)
{
}

static double batch(size_t way, size_t thread)
{
    __typeof__(&cuLaunchKernel) launch = way == 1 ? cuLaunchKernel : real_call;
    if (enable_callbacks)
        enable_callbacks(way == 2, subscriber, CUPTI_DRIVER_DOMAIN);
    cuCtxSetCurrent(context);
    CUdeviceptr address = values;
    float factor = 1;
    unsigned count;
    void *arguments[] = {&address, &factor, &count};
    double start = now_ns();
    for (unsigned number = 0; number < BATCH; number++) {
        count = number % 32;
        if (launch(scale, 1, 1, 1, 32, 1, 1, 0, streams[thread], arguments, NULL) != CUDA_SUCCESS)
            abort();
    }
    double taken = (now_ns() - start) / BATCH;
    cuStreamSynchronize(streams[thread]);
    return taken;
}

static void subscribe(const char *path)
{
    void *cupti = dlopen(path, RTLD_NOW);
    int (*subscribe_to)(void **, void (*)(void), void *) = cupti ? dlsym(cupti, "cuptiSubscribe") : NULL;
    if (!subscribe_to || subscribe_to(&subscriber, ignore_callback, NULL) != 0)
        exit(2);
    enable_callbacks = dlsym(cupti, "cuptiEnableDomain");
}

int main(int count, char **words)
{
    CUmodule module;
    size_t threads = count > 2 ? strtoul(words[2], NULL, 10) : 0;
    if (count > 3)
        subscribe(words[3]);
    if (!threads || threads > MOST_THREADS || cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) ||
        cuCtxSetCurrent(context) || cuModuleLoad(&module, words[1]) || cuModuleGetFunction(&scale, module, "scale") ||
        cuMemAlloc(&values, 4096))
        return 2;
    for (size_t thread = 0; thread < threads; thread++)
        cuStreamCreate(&streams[thread], CU_STREAM_NON_BLOCKING);
    real_call = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuLaunchKernel");
    print_medians(batch, count > 3 ? 3 : 2, threads, 201);
    return 0;
}
