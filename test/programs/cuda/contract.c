/* Prints the driver's answers to the questions that cltrace itself asks, so that the fake can be held to them. */
#include "scenario.h"

#include <stdio.h>
#include <stdlib.h>

#define SHOW(label, call, ...) printf("%s, %s: %d\n", #call, label, ROUTE(#call, call)(__VA_ARGS__))

static int attribute(CUdevice_attribute which)
{
    int value;
    MUST(cuDeviceGetAttribute, &value, which, 0);
    return value;
}

void describe_device(char **words)
{
    (void)words;
    int version;
    MUST(cuInit, 0);
    MUST(cuDriverGetVersion, &version);
    printf("{\"version\": %d, \"architecture\": %d%d, \"pageable_access\": %d}\n", version,
           attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
           attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
           attribute(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS));
}

static void show_start(const void *image)
{
    int number;
    const char *name;
    CUdevice device;
    CUdeviceptr address;
    CUmodule module;
    CUlibrary library;
    CUkernel kernel;
    SHOW("before cuInit", cuDriverGetVersion, &number);
    SHOW("before cuInit", cuDeviceGetCount, &number);
    SHOW("before cuInit", cuMemAlloc, &address, 1);
    SHOW("before cuInit", cuGetErrorName, CUDA_ERROR_ILLEGAL_ADDRESS, &name);
    puts(name);
    SHOW("unknown code", cuGetErrorName, 12345, &name);
    SHOW("with flags", cuInit, 1);
    MUST(cuInit, 0);
    SHOW("past the count", cuDeviceGet, &device, 99);
    SHOW("no context", cuCtxGetDevice, &device);
    SHOW("no context", cuMemAlloc, &address, 1);
    SHOW("no context", cuModuleLoadData, &module, image);
    SHOW("no context", cuLibraryLoadData, &library, image, NULL, NULL, 0, NULL, NULL, 0);
    SHOW("no context", cuLibraryGetKernel, &kernel, library, "scale");
    SHOW("no context", cuKernelGetName, &name, kernel);
    SHOW("no context", cuKernelGetParamInfo, kernel, 0, &(size_t){0}, &(size_t){0});
    SHOW("no context", cuLibraryGetGlobal, &address, NULL, library, "scale_bias");
}

static void show_look_up(const char *name, int version, cuuint64_t flags)
{
    void *address = NULL, *plain = NULL;
    CUdriverProcAddressQueryResult status = 0;
    TRY(cuGetProcAddress, name, &address, version, flags, &status);
    TRY(cuGetProcAddress, name, &plain, 12000, CU_GET_PROC_ADDRESS_LEGACY_STREAM, NULL);
    printf("%s for %d, flags %d: status %d, %s\n", name, version, (int)flags, status,
           !address           ? "nothing"
           : address == plain ? "as for 12000"
                              : "another form");
}

static void show_look_ups(void)
{
    show_look_up("cuMemAlloc", 3020, 0);
    show_look_up("cuMemAlloc_v2", 12000, 0);
    show_look_up("cuLibraryLoadData", 11000, 0);
    show_look_up("cuInit", 99000, 0);
    show_look_up("cuCtxCreate", 3020, 0);
    show_look_up("cuCtxCreate", 12050, 0);
    show_look_up("cuLaunchKernel", 12000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
    show_look_up("cuInit", 12000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
}

static void show_handle(const char *label, void *handle)
{
    const char *name;
    size_t offset, size;
    SHOW(label, cuFuncGetName, &name, handle);
    SHOW(label, cuKernelGetName, &name, handle);
    SHOW(label, cuFuncGetParamInfo, handle, 0, &offset, &size);
    SHOW(label, cuKernelGetParamInfo, handle, 0, &offset, &size);
}

static void show_code(const void *image, CUfunction scale)
{
    CUmodule module;
    CUlibrary library;
    CUkernel kernel;
    CUfunction stamp;
    CUdeviceptr address;
    size_t offset, size;
    SHOW("not an image", cuModuleLoadData, &module, "neither PTX nor a binary");
    SHOW("not an image", cuLibraryLoadData, &library, "neither PTX nor a binary", NULL, NULL, 0, NULL, NULL, 0);
    SHOW("no file", cuModuleLoad, &module, "/nonexistent");
    MUST(cuLibraryLoadData, &library, image, NULL, NULL, 0, NULL, NULL, 0);
    SHOW("unknown name", cuLibraryGetKernel, &kernel, library, "absent");
    SHOW("unknown name", cuLibraryGetGlobal, &address, &size, library, "absent");
    SHOW("known name", cuLibraryGetGlobal, &address, &size, library, "scale_bias");
    MUST(cuLibraryGetKernel, &kernel, library, "stamp");
    show_handle("function", scale);
    show_handle("kernel", kernel);
    SHOW("kernel", cuFuncSetAttribute, (CUfunction)kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 1024);
    MUST(cuKernelGetFunction, &stamp, kernel);
    for (size_t index = 0; TRY(cuFuncGetParamInfo, stamp, index, &offset, &size) == CUDA_SUCCESS; index++)
        printf("parameter %zu: %zu bytes at %zu\n", index, size, offset);
}

static void show_pointer(const char *label, CUdeviceptr address)
{
    unsigned type = 0, managed = 0;
    SHOW(label, cuPointerGetAttribute, &type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address);
    CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED};
    MUST(cuPointerGetAttributes, 2, attributes, (void *[]){&type, &managed}, address);
    printf("type %u, managed %u\n", type, managed);
}

static void show_memory(void)
{
    CUdeviceptr values = upload_values(), other;
    void *host = calloc(1, VALUES_SIZE), *pinned;
    MUST(cuMemAllocManaged, &other, VALUES_SIZE, CU_MEM_ATTACH_GLOBAL);
    MUST(cuMemAllocHost, &pinned, VALUES_SIZE);
    show_pointer("device", values + 4);
    show_pointer("managed", other);
    show_pointer("pinned", (CUdeviceptr)pinned);
    show_pointer("host", (CUdeviceptr)host);
    SHOW("nothing", cuMemAlloc, &other, 0);
    SHOW("too much", cuMemAlloc, &other, (size_t)1 << 42);
    SHOW("past the end", cuMemcpyHtoD, values + 4, host, VALUES_SIZE);
    SHOW("past the end", cuMemsetD32, values, 0, VALUE_COUNT + 1);
    SHOW("to the host", cuMemcpyHtoD, (CUdeviceptr)host, host, 4);
    SHOW("pinned already", cuMemHostRegister, pinned, VALUES_SIZE, 0);
    SHOW("not registered", cuMemHostUnregister, host);
    SHOW("once", cuMemFree, values);
    SHOW("twice", cuMemFree, values);
}

static void show_fault(CUfunction scale, CUlibrary library)
{
    CUdeviceptr values = upload_values();
    void *arguments[] = {&values, &(float){2}, &(unsigned){1}};
    SHOW("empty grid", cuLaunchKernel, scale, 0, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL);
    SHOW("wide block", cuLaunchKernel, scale, 1, 1, 1, 64, 32, 1, 0, NULL, arguments, NULL);
    SHOW("too much shared memory", cuLaunchKernel, scale, 1, 1, 1, 1, 1, 1, 64 << 10, NULL, arguments, NULL);
    CUkernel kernel;
    MUST(cuLibraryGetKernel, &kernel, library, "scale");
    launch_scale(scale, 0, NULL);

    int number;
    CUcontext context;
    SHOW("after a fault", cuStreamSynchronize, NULL);
    SHOW("after a fault", cuCtxSynchronize);
    SHOW("after a fault", cuLaunchKernel, scale, 1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL);
    SHOW("after a fault", cuCtxGetCurrent, &context);
    SHOW("after a fault", cuCtxGetDevice, &number);
    SHOW("after a fault", cuDeviceGetCount, &number);
    show_handle("function after a fault", scale);
    show_handle("kernel after a fault", kernel);
    SHOW("after a fault", cuPointerGetAttribute, &number, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, values);
    SHOW("after a fault", cuMemFree, values);
}

void show_contract(char **words)
{
    const void *image = read_file(words[0]).data;
    show_look_ups();
    show_start(image);
    start_driver();
    CUfunction scale = load_function(words[0], "scale");
    show_code(image, scale);
    show_memory();
    show_fault(scale, open_library(words[0]));
}
