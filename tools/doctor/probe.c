#include "tools/doctor/probe.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tools/doctor/kernels.h"
#include "tools/replay/compiler.h"
#include "tools/replay/module.h"
#include "tools/replay/opencl.h"
#include "tools/rules/phrase.h"
#include "tools/support/fail.h"
#include "tools/support/text.h"

#define KERNEL_NAME "probe"

enum {
    BLOCK_SIZE = 64,
    VALUE_COUNT = 16 * BLOCK_SIZE,
};

static uint32_t seed = 0x5eed, values[VALUE_COUNT];

struct probe *probe_map(const char *path)
{
    int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    int error = descriptor < 0 ? errno : posix_fallocate(descriptor, 0, sizeof(struct probe));
    void *probe = error ? MAP_FAILED : mmap(0, sizeof(struct probe), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (probe == MAP_FAILED)
        die("cannot use %s: %s", path, strerror(error ?: errno));
    close(descriptor);
    return probe;
}

void probe_unmap(struct probe *probe)
{
    munmap(probe, sizeof *probe);
}

#define OPENCL_TRY(call, ...) opencl_check(reply, STEP_FAILED, #call, opencl.call(__VA_ARGS__))
#define OPENCL_MAKE(result, call, ...)                                                                                 \
    ((result) = opencl.call(__VA_ARGS__, &status), opencl_check(reply, STEP_FAILED, #call, status))

static bool run_opencl(struct step_reply *reply)
{
    cl_int status;
    cl_kernel kernel;
    cl_mem out;
    return OPENCL_MAKE(opencl.program, clCreateProgramWithSource, opencl.context, 1, &(const char *){probe_cl}, NULL) &&
           OPENCL_TRY(clBuildProgram, opencl.program, 1, &opencl.device, "", NULL, NULL) &&
           OPENCL_MAKE(kernel, clCreateKernel, opencl.program, KERNEL_NAME) &&
           OPENCL_MAKE(out, clCreateBuffer, opencl.context, CL_MEM_COPY_HOST_PTR, sizeof values, values) &&
           OPENCL_TRY(clSetKernelArg, kernel, 0, sizeof(cl_mem), &out) &&
           OPENCL_TRY(clSetKernelArg, kernel, 1, sizeof seed, &seed) &&
           OPENCL_TRY(clEnqueueNDRangeKernel, opencl.queue, kernel, 1, NULL, &(size_t){VALUE_COUNT}, NULL, 0, NULL,
                      NULL) &&
           OPENCL_TRY(clEnqueueReadBuffer, opencl.queue, out, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL);
}

static bool run_module(const void *image, struct step_reply *reply)
{
    void *function;
    struct region out = {.size = sizeof values};
    if (!gpu.copy_to_host.call)
        return step_end(reply, STEP_FAILED, "this machine's driver has no %s", gpu.copy_to_host.name);
    bool is_loaded = gpu.load.call ? GPU_TRY(reply, STEP_FAILED, load, &gpu.module, image)
                                   : GPU_TRY(reply, STEP_FAILED, load_with_options, &gpu.module, image, 0, NULL, NULL);
    return is_loaded && GPU_TRY(reply, STEP_FAILED, module_function, &function, gpu.module, KERNEL_NAME) &&
           module_backend.make_region(&out, reply) &&
           GPU_TRY(reply, STEP_FAILED, launch, function, VALUE_COUNT / BLOCK_SIZE, 1, 1, BLOCK_SIZE, 1, 1, 0, NULL,
                   (void *[]){&out.handle, &seed}, NULL) &&
           GPU_TRY(reply, STEP_FAILED, synchronise, ) &&
           GPU_TRY(reply, STEP_FAILED, copy_to_host, values, out.handle, sizeof values);
}

/* NVRTC makes machine code, which asks less of the driver than its PTX would. hiprtc targets the current device. */
static bool run_source(struct probe *probe, const struct device *device)
{
    enum api api = probe->api == API_HIP ? API_HIPRTC : API_NVRTC;
    probe->stage = PROBE_LOADING_COMPILER;
    if (!compiler_load(api, NULL, &probe->reply))
        return false;
    probe->stage = PROBE_WORKING;
    const char *target = api == API_NVRTC ? phrase("--gpu-architecture=sm_%u", device->architecture) : NULL;
    void *image = compiler_make_code(api, "probe.cu", probe_cu, target, &probe->reply);
    bool has_run = image && run_module(image, &probe->reply);
    free(image);
    return has_run;
}

static bool check_values(struct probe *probe)
{
    probe->stage = PROBE_CHECKING;
    for (uint32_t index = 0; index < VALUE_COUNT; index++)
        if (values[index] != index * index + seed)
            return step_end(&probe->reply, STEP_FAILED, "value %u of %d is %u, and should be %u", index, VALUE_COUNT,
                            values[index], index * index + seed);
    return true;
}

bool probe_perform(struct probe *probe)
{
    static struct local_driver driver;
    const struct backend *backend = backend_of(probe->api);
    struct step_reply *reply = &probe->reply;
    const struct build build = {.call.api = probe->api};
    if (!backend->open(&(struct step){.build = &build}, &driver, reply))
        return false;
    probe->device_count = (unsigned)driver.devices.count;
    array_each (device, &driver.devices)
        probe->lists_nvidia |= device->platform && starts_with(device->platform, "NVIDIA");
    if (probe->device >= probe->device_count)
        return step_end(reply, STEP_UNAVAILABLE, "the driver lists no device");

    const struct device *device = &driver.devices.items[probe->device];
    snprintf(reply->device, sizeof reply->device, "%s", device->name);
    probe->stage = PROBE_WORKING;
    if (!backend->use_device(device, reply))
        return false;
    bool has_run = probe->api == API_OPENCL ? run_opencl(reply)
                   : probe->is_ptx          ? run_module(probe_ptx, reply)
                                            : run_source(probe, device);
    return has_run && check_values(probe);
}
