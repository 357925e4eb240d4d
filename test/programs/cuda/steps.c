#include "scenario.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

CUresult print_failure(const char *name, CUresult result)
{
    if (result != CUDA_SUCCESS)
        printf("%s: %d\n", name, result);
    return result;
}

void exit_on_failure(const char *name, CUresult result)
{
    if (print_failure(name, result) != CUDA_SUCCESS)
        exit(1);
}

CUcontext start_driver(void)
{
    CUdevice device;
    CUcontext context;
    MUST(cuInit, 0);
    MUST(cuDeviceGet, &device, 0);
    MUST(cuDevicePrimaryCtxRetain, &context, device);
    MUST(cuCtxSetCurrent, context);
    return context;
}

struct bytes read_file(const char *path)
{
    struct stat status;
    FILE *file = fopen(path, "rb");
    if (!file || fstat(fileno(file), &status) != 0)
        err(2, "%s", path);
    size_t size = status.st_size;
    uint8_t *data = calloc(1, size + 1);
    if (!data || fread(data, 1, size, file) != size)
        err(2, "%s", path);
    fclose(file);
    return (struct bytes){data, size};
}

CUmodule load_module(const char *path)
{
    CUmodule module;
    MUST(cuModuleLoadData, &module, read_file(path).data);
    return module;
}

CUlibrary open_library(const char *path)
{
    CUlibrary library;
    MUST(cuLibraryLoadData, &library, read_file(path).data, NULL, NULL, 0, NULL, NULL, 0);
    return library;
}

CUfunction load_function(const char *path, const char *name)
{
    CUfunction function;
    MUST(cuModuleGetFunction, &function, load_module(path), name);
    return function;
}

CUdeviceptr upload_values(void)
{
    float host[VALUE_COUNT];
    for (int index = 0; index < VALUE_COUNT; index++)
        host[index] = index;
    CUdeviceptr values;
    MUST(cuMemAlloc, &values, VALUES_SIZE);
    MUST(cuMemcpyHtoD, values, host, VALUES_SIZE);
    return values;
}

void launch_scale(CUfunction scale, CUdeviceptr values, CUstream stream)
{
    float factor = 2;
    unsigned count = VALUE_COUNT;
    void *arguments[] = {&values, &factor, &count};
    MUST(cuLaunchKernel, scale, VALUE_COUNT / BLOCK_WIDTH, 1, 1, BLOCK_WIDTH, 1, 1, 0, stream, arguments, NULL);
}

void run_scale(CUfunction scale)
{
    float host[VALUE_COUNT];
    CUdeviceptr values = upload_values();
    launch_scale(scale, values, NULL);
    MUST(cuCtxSynchronize);
    MUST(cuMemcpyDtoH, host, values, VALUES_SIZE);
    MUST(cuMemFree, values);
    printf("last value %g\n", host[VALUE_COUNT - 1]);
}

void run_module(CUmodule module)
{
    CUfunction scale;
    MUST(cuModuleGetFunction, &scale, module, "scale");
    run_scale(scale);
    MUST(cuModuleUnload, module);
}
