/* The CUDA and HIP back end: its driver, devices and memory. */
#include "tools/replay/module.h"

#include "tools/replay/driver.h"
#include "tools/support/text.h"

struct gpu gpu;

static bool load_driver(const struct call *recorded, struct step_reply *reply)
{
    static const char *const cuda_libraries[] = {"libcuda.so.1", NULL};
    static const char *const hip_libraries[] = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5",
                                                "libamdhip64.so", NULL};
    gpu.api = recorded->api;
    bool is_hip = gpu.api == API_HIP;
    const struct driver_symbol symbols[] = {
#define X(member, cuda, hip, optional, parameters)                                                                     \
    {gpu.member.name = is_hip ? hip : cuda, offsetof(struct gpu, member.call), optional},
        MODULE_CALLS(X)
#undef X
    };
    return driver_load(is_hip ? hip_libraries : cuda_libraries, recorded->provider, symbols, COUNT_OF(symbols), &gpu,
                       reply);
}

static void describe_device(int handle, struct device *device)
{
    char name[256] = "";
    int major = 0, minor = 0;
    gpu.device_name.call(name, sizeof name - 1, handle);
    if (gpu.device_attribute.call) {
        gpu.device_attribute.call(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, handle);
        gpu.device_attribute.call(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, handle);
    }
    *device = (struct device){.api = gpu.api,
                              .handle = (uint64_t)handle,
                              .name = string_format("%s", name),
                              .architecture = (unsigned)(major * 10 + minor)};
}

static bool open_driver(const struct step *step, struct local_driver *driver, struct step_reply *reply)
{
    int count = 0, version = 0;
    if (!load_driver(&step->build->call, reply) || !GPU_TRY(reply, STEP_UNAVAILABLE, initialise, 0) ||
        !GPU_TRY(reply, STEP_UNAVAILABLE, device_count, &count))
        return false;
    gpu.version.call(&version);
    driver->version = (unsigned)version;
    for (int ordinal = 0, handle; ordinal < count; ordinal++) {
        if (!GPU_TRY(reply, STEP_UNAVAILABLE, device, &handle, ordinal))
            return false;
        describe_device(handle, array_push(&driver->devices));
    }
    return true;
}

static bool use_device(const struct device *device, struct step_reply *reply)
{
    void *context;
    gpu.ordinal = (int)device->handle;
    gpu.architecture = device->architecture;
    if (gpu.set_device.call)
        return GPU_TRY(reply, STEP_UNAVAILABLE, set_device, (int)device->handle);
    return GPU_TRY(reply, STEP_UNAVAILABLE, retain_context, &context, (int)device->handle) &&
           GPU_TRY(reply, STEP_UNAVAILABLE, set_context, context);
}

/* To a kernel, device memory serves as well as managed or pinned memory. */
static bool make_region(struct region *region, struct step_reply *reply)
{
    return GPU_TRY(reply, STEP_SKIPPED, allocate, &region->handle, region->size) &&
           GPU_TRY(reply, STEP_SKIPPED, fill, region->handle, 0, region->size);
}

static void free_region(const struct region *region)
{
    gpu.release.call(region->handle);
}

static bool can_copy(void)
{
    return gpu.copy_to_device.call && gpu.copy_to_host.call;
}

static bool write_region(const struct region *region, uint64_t offset, struct bytes bytes, struct step_reply *reply)
{
    return GPU_TRY(reply, STEP_SKIPPED, copy_to_device, region->handle + offset, bytes.data, bytes.size);
}

static bool read_region(const struct region *region, uint64_t offset, uint64_t size, uint8_t *out,
                        struct step_reply *reply)
{
    return GPU_TRY(reply, STEP_FAILED, copy_to_host, out, region->handle + offset, size);
}

const struct backend module_backend = {
    .open = open_driver,
    .build = module_build,
    .use_device = use_device,
    .make_region = make_region,
    .free_region = free_region,
    .can_copy = can_copy,
    .write = write_region,
    .read = read_region,
    .place = module_place,
    .unplace = module_unplace,
    .launch = module_launch,
};
