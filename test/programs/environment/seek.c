/*
 * Usage: seek STEP OPERAND... Looks for GPUs as a portable program does, and goes on after any step that fails. Exits
 * with 0 if its last step succeeded.
 *
 *   load NAME   cuda ORDINAL   hip NAME   opencl any|gpu|cpu|list|kernel   set NAME=VALUE   exit STATUS
 */
#include <CL/cl.h>
#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/bytes.h"

static void *library;

#define FIND(function) ((__typeof__(&(function)))dlsym(library, #function))
#define TRY(function, ...) succeeded(#function, (int)FIND(function)(__VA_ARGS__))

static bool succeeded(const char *call, int status)
{
    if (status)
        printf("%s: %d\n", call, status);
    return !status;
}

static bool load(char *name)
{
    library = dlopen(name, RTLD_NOW);
    if (!library)
        printf("%s\n", dlerror());
    return library;
}

static bool use_cuda(char *ordinal)
{
    CUdevice device;
    CUcontext context;
    return load("libcuda.so.1") && TRY(cuInit, 0) && TRY(cuDeviceGet, &device, (int)strtol(ordinal, NULL, 10)) &&
           TRY(cuDevicePrimaryCtxRetain, &context, device);
}

static bool use_hip(char *name)
{
    int hipGetDeviceCount(int *count), count;
    return load(name) && TRY(hipGetDeviceCount, &count);
}

static bool run_kernel(cl_context context, cl_device_id device)
{
    const char *source = "__kernel void idle(void) {}";
    cl_command_queue queue = FIND(clCreateCommandQueueWithProperties)(context, device, NULL, NULL);
    cl_program program = FIND(clCreateProgramWithSource)(context, 1, &source, NULL, NULL);
    return TRY(clBuildProgram, program, 0, NULL, NULL, NULL, NULL) &&
           TRY(clEnqueueNDRangeKernel, queue, FIND(clCreateKernel)(program, "idle", NULL), 1, NULL, &(size_t){1}, NULL,
               0, NULL, NULL) &&
           TRY(clFinish, queue);
}

static bool use_opencl(char *what)
{
    cl_device_type type = !strcmp(what, "gpu")   ? CL_DEVICE_TYPE_GPU
                          : !strcmp(what, "cpu") ? CL_DEVICE_TYPE_CPU
                                                 : CL_DEVICE_TYPE_ALL;
    cl_platform_id platforms[8];
    cl_device_id device = NULL;
    cl_uint count = 0;
    if (!load("libOpenCL.so.1") || !TRY(clGetPlatformIDs, COUNT_OF(platforms), platforms, &count))
        return false;
    if (!strcmp(what, "list"))
        return true;
    for (cl_uint i = 0; i < count && i < COUNT_OF(platforms) && !device; i++)
        TRY(clGetDeviceIDs, platforms[i], type, 1, &device, NULL);
    cl_context context = device ? FIND(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL) : NULL;
    return context && (strcmp(what, "kernel") != 0 || run_kernel(context, device));
}

static bool set_variable(char *setting)
{
    return putenv(setting) == 0;
}

static bool leave(char *status) // NOLINT(readability-non-const-parameter): the type of every step
{
    exit((int)strtol(status, NULL, 10));
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        bool (*run)(char *operand);
    } steps[] = {{"load", load},         {"cuda", use_cuda},    {"hip", use_hip},
                 {"opencl", use_opencl}, {"set", set_variable}, {"exit", leave}};
    bool went_well = false;
    for (int at = 1; at < count; at += 2) {
        size_t index = 0;
        while (index < COUNT_OF(steps) && strcmp(steps[index].name, words[at]) != 0)
            index++;
        if (index == COUNT_OF(steps) || at + 1 == count) {
            fprintf(stderr, "seek: bad step %s\n", words[at]);
            return 2;
        }
        went_well = steps[index].run(words[at + 1]);
    }
    return !went_well;
}
