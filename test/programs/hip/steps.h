/* What the scenarios share. They call some of the runtime through dlsym(), since not every release declares it. */
#pragma once

#include <dlfcn.h>
#include <hip/hip_ext.h>
#include <stdio.h>

#include <fstream>
#include <iterator>
#include <string>

#include "kernels.h"

#define FIND(name, ...) ((__VA_ARGS__)dlsym(RTLD_DEFAULT, #name))
#define SHOW(call) show(#call, call)
#define CHECK(call) check(#call, call)

static const int COUNT = 64;
static const char *module_path;

static void show(const char *call, int status)
{
    printf("%s: %d, last error %d\n", call, status, hipPeekAtLastError());
}

static void check(const char *call, int status)
{
    if (status == hipSuccess)
        return;
    show(call, status);
    exit(1);
}

static float *allocate()
{
    float *values;
    CHECK(hipMalloc((void **)&values, COUNT * sizeof *values));
    return values;
}

static std::string module_bytes()
{
    std::ifstream file(module_path, std::ios::binary);
    return std::string(std::istreambuf_iterator<char>(file), {});
}

/* The arguments of `scale`, in both forms. */
struct Arguments {
    int count = COUNT, padding = 0;
    float *values = allocate();
    float factor = 2;
    size_t size = 20;
    void *list[3] = {&count, &values, &factor};
    void *extra[5] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &count, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size,
                      HIP_LAUNCH_PARAM_END};
};
