/* What the files of the CUDA and HIP back end share. HIP's module calls mirror the CUDA driver's, types included. */
#pragma once

#include <cuda.h>

#include "tools/replay/backend.h"

/* The member, CUDA's name, HIP's name or NULL, whether a driver may lack it, and the parameters. */
#define MODULE_CALLS(X)                                                                                                \
    X(initialise, "cuInit", "hipInit", false, (unsigned))                                                              \
    X(version, "cuDriverGetVersion", "hipDriverGetVersion", false, (int *))                                            \
    X(device_count, "cuDeviceGetCount", "hipGetDeviceCount", false, (int *))                                           \
    X(device, "cuDeviceGet", "hipDeviceGet", false, (int *, int))                                                      \
    X(device_name, "cuDeviceGetName", "hipDeviceGetName", false, (char *, int, int))                                   \
    X(device_attribute, "cuDeviceGetAttribute", NULL, false, (int *, CUdevice_attribute, int))                         \
    X(retain_context, "cuDevicePrimaryCtxRetain", NULL, false, (void **, int))                                         \
    X(set_context, "cuCtxSetCurrent", NULL, false, (void *))                                                           \
    X(set_device, NULL, "hipSetDevice", false, (int))                                                                  \
    X(synchronise, "cuCtxSynchronize", "hipDeviceSynchronize", false, (void))                                          \
    X(allocate, "cuMemAlloc_v2", "hipMalloc", false, (uint64_t *, size_t))                                             \
    X(fill, "cuMemsetD8_v2", "hipMemset", false, (uint64_t, int, size_t))                                              \
    X(copy_to_host, "cuMemcpyDtoH_v2", "hipMemcpyDtoH", true, (void *, uint64_t, size_t))                              \
    X(release, "cuMemFree_v2", "hipFree", false, (uint64_t))                                                           \
    X(copy_to_device, "cuMemcpyHtoD_v2", "hipMemcpyHtoD", true, (uint64_t, const void *, size_t))                      \
    X(granularity, "cuMemGetAllocationGranularity", NULL, true, (size_t *, const CUmemAllocationProp *, int))          \
    X(reserve, "cuMemAddressReserve", NULL, true, (uint64_t *, size_t, size_t, uint64_t, uint64_t))                    \
    X(unreserve, "cuMemAddressFree", NULL, true, (uint64_t, size_t))                                                   \
    X(create, "cuMemCreate", NULL, true, (uint64_t *, size_t, const CUmemAllocationProp *, uint64_t))                  \
    X(release_physical, "cuMemRelease", NULL, true, (uint64_t))                                                        \
    X(map, "cuMemMap", NULL, true, (uint64_t, size_t, size_t, uint64_t, uint64_t))                                     \
    X(unmap, "cuMemUnmap", NULL, true, (uint64_t, size_t))                                                             \
    X(set_access, "cuMemSetAccess", NULL, true, (uint64_t, size_t, const CUmemAccessDesc *, size_t))                   \
    X(module_global, "cuModuleGetGlobal_v2", "hipModuleGetGlobal", true, (uint64_t *, size_t *, void *, const char *)) \
    X(library_global, "cuLibraryGetGlobal", NULL, true, (uint64_t *, size_t *, void *, const char *))                  \
    X(library_managed, "cuLibraryGetManaged", NULL, true, (uint64_t *, size_t *, void *, const char *))                \
    X(load, NULL, "hipModuleLoadData", false, (void **, const void *))                                                 \
    X(load_with_options, "cuModuleLoadDataEx", NULL, false,                                                            \
      (void **, const void *, unsigned, CUjit_option *, void **))                                                      \
    X(unload, "cuModuleUnload", "hipModuleUnload", false, (void *))                                                    \
    X(module_function, "cuModuleGetFunction", "hipModuleGetFunction", false, (void **, void *, const char *))          \
    X(load_library, "cuLibraryLoadData", NULL, true,                                                                   \
      (void **, const void *, CUjit_option *, void **, unsigned, void *, void **, unsigned))                           \
    X(unload_library, "cuLibraryUnload", NULL, true, (void *))                                                         \
    X(library_kernel, "cuLibraryGetKernel", NULL, true, (void **, void *, const char *))                               \
    X(kernel_function, "cuKernelGetFunction", NULL, true, (void **, void *))                                           \
    X(link_create, "cuLinkCreate_v2", NULL, true, (unsigned, CUjit_option *, void **, void **))                        \
    X(link_add, "cuLinkAddData_v2", NULL, true,                                                                        \
      (void *, int, void *, size_t, const char *, unsigned, CUjit_option *, void **))                                  \
    X(link_complete, "cuLinkComplete", NULL, true, (void *, void **, size_t *))                                        \
    X(link_destroy, "cuLinkDestroy", NULL, true, (void *))                                                             \
    X(set_attribute, "cuFuncSetAttribute", NULL, true, (void *, CUfunction_attribute, int))                            \
    X(launch, "cuLaunchKernel", "hipModuleLaunchKernel", false, (LAUNCH_PARAMETERS, void **))                          \
    X(launch_cooperative, "cuLaunchCooperativeKernel", "hipModuleLaunchCooperativeKernel", true, (LAUNCH_PARAMETERS))  \
    X(launch_extended, "cuLaunchKernelEx", NULL, true, (const CUlaunchConfig *, void *, void **, void **))

/* The function, grid, block, shared memory, stream and arguments. */
#define LAUNCH_PARAMETERS void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *, void **

struct gpu {
#define X(member, cuda, hip, optional, parameters)                                                                     \
    struct {                                                                                                           \
        int(*call) parameters;                                                                                         \
        const char *name;                                                                                              \
    } member;
    MODULE_CALLS(X)
#undef X
    enum api api;
    int ordinal;
    unsigned architecture;
    void *module, *library; /* of the last build; at most one is set */
};

extern struct gpu gpu;

/* Makes a call. If it fails, ends the step with `outcome` and gives false. */
#define GPU_TRY(reply, outcome, member, ...)                                                                           \
    step_check(reply, outcome, gpu.api, gpu.member.name, gpu.member.call(__VA_ARGS__))

/* A kernel gets larger clusters only if it opts in. */
enum {
    PORTABLE_CLUSTER_SIZE = 8
};

/* The JIT options whose values are plain numbers. The others were pointers into the traced process. */
extern const struct constant_group numeric_jit_options;

/* Skips the step if a size is too large for the calls' parameters. */
bool module_check_geometry(const struct launch *launch, struct step_reply *reply);

bool module_build(const struct step *step, struct step_reply *reply);

/* Looks a kernel of the last build up, which makes a library load. Returns the status, and the call that gave it. */
int module_find_function(const char *name, void **function, const char **call);

bool module_place(const struct step *step, struct launch_inputs *inputs, struct step_reply *reply);
void module_unplace(void);

bool module_launch(const struct launch *launch, const struct launch_inputs *inputs, struct step_reply *reply);
