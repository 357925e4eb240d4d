/* gpu-arch-unsupported: an image holds no code that this GPU can run, or a compiler does not know the GPU. */
#include <cuda.h>

#include "format/api/hip_abi.h"
#include "tools/rules/evidence.h"
#include "tools/rules/targets.h"

/* HIP's codes are CUDA's. Its runtime may also abort instead of returning one. */
static bool may_mean_no_code(const struct call *call)
{
    if (call->api == API_HIP &&
        (!call->returned || STATUS_IS(call, HIP_ERROR_INVALID_DEVICE_FUNCTION, HIP_ERROR_INVALID_SYMBOL,
                                      CUDA_ERROR_SHARED_OBJECT_INIT_FAILED)))
        return true;
    return (call->api == API_CUDA || call->api == API_HIP) &&
           STATUS_IS(call, CUDA_ERROR_NO_BINARY_FOR_GPU, CUDA_ERROR_INVALID_PTX, CUDA_ERROR_INVALID_IMAGE);
}

static bool ignores_cubins(const struct process *process)
{
    const char *value = process_variable(process, "CUDA_FORCE_PTX_JIT");
    return value && strcmp(value, "1") == 0;
}

static bool has_code_for(const struct process *process, const struct image *image, const struct device *device)
{
    array_each (member, &image->targets)
        if (member_runs_on(member, device) && !(member->kind == IMAGE_CUBIN && ignores_cubins(process)))
            return true;
    return image->targets.count == 0;
}

static const struct device *unserved_device(const struct process *process, const struct incident *incident,
                                            const struct image *image)
{
    array_each (device, &incident->build->devices)
        if (!has_code_for(process, image, *device))
            return *device;
    if (incident->build->devices.count)
        return NULL;

    /* Not knowing which device was current, only the plain status lets one that is served be overlooked. */
    const struct device *unserved = NULL;
    array_each (device, &process->devices) {
        if ((*device)->api != incident->call->api)
            continue;
        if (!has_code_for(process, image, *device))
            unserved = unserved ? unserved : *device;
        else if (!STATUS_IS(incident->call, CUDA_ERROR_NO_BINARY_FOR_GPU))
            return NULL;
    }
    return unserved;
}

static void explain_mismatch(struct finding *finding, const struct image *image, const struct device *device)
{
    const struct image_member *ptx = image_member_for(image, IMAGE_PTX, NULL);
    if (ptx && ptx->variant)
        finding_evidence(finding, "PTX for %s is specific to that architecture", ptx->target);
    else if (ptx)
        finding_evidence(finding, "PTX runs on its own target and later ones, and %s is later than this GPU",
                         ptx->target);
    else if (device->api == API_CUDA)
        finding_evidence(finding, "a cubin runs only on its own major version, and there is no PTX to fall back on");
}

static void suggest_target(struct finding *finding, const struct build *build, const struct image *image,
                           const struct device *device)
{
    unsigned number = device->architecture;
    if (device->api == API_HIP)
        finding_fix(finding, "rebuild with --offload-arch=%s", device->target);
    else if (build->parts.count)
        finding_fix(finding, "compile it (build %u) with -arch=sm_%u", build->parts.items[0]->number, number);
    else
        finding_fix(finding, "rebuild with -arch=sm_%u, or add -gencode arch=compute_%u,code=sm_%u", number, number,
                    number);
    if (image->library && !image->library->is_program)
        finding_fix(finding, "or install a build of %s that supports this GPU", library_label(image->library));
}

static struct finding *explain_image(const struct inquiry *inquiry, const struct incident *incident)
{
    const struct image *image = image_of(incident->build);
    const struct device *device =
        image && may_mean_no_code(incident->call) ? unserved_device(inquiry->process, incident, image) : NULL;
    if (!device)
        return NULL;

    struct finding *finding = inquiry_finding(inquiry, incident, CAUSE_GPU_ARCH_UNSUPPORTED);
    finding_title(finding, "the code was built for %s, but the GPU is %s", phrase_targets(image),
                  phrase_device(device));
    evidence_call(finding, incident);
    finding_evidence(finding, "the image: %s", phrase_image(image));
    if (ignores_cubins(inquiry->process) && image_member_for(image, IMAGE_CUBIN, device)) {
        finding_title(finding, "CUDA_FORCE_PTX_JIT=1 hides the only code for %s", phrase_device(device));
        finding_fix(finding, "unset CUDA_FORCE_PTX_JIT, or rebuild with PTX in the image");
    } else {
        explain_mismatch(finding, image, device);
        suggest_target(finding, incident->build, image, device);
    }
    evidence_driver_words(finding, inquiry->process, incident->call);
    return finding;
}

static bool rejects_target(const char *log)
{
    static const char *const complaints[] = {
        "invalid value for --gpu-architecture", /* NVRTC */
        "Unsupported gpu architecture",         /* nvcc */
        "is not defined for option 'gpu-name'", /* ptxas */
        "invalid target ID",                    /* clang and hiprtc */
    };
    for (size_t index = 0; index < COUNT_OF(complaints); index++)
        if (strstr(log, complaints[index]))
            return true;
    return false;
}

static struct finding *explain_compiler(const struct inquiry *inquiry, const struct incident *incident)
{
    if (!incident->fails_build || !rejects_target(build_log_text(incident->build)))
        return NULL;
    const struct device *device = device_of(inquiry->process, incident->build);
    struct finding *finding = inquiry_finding(inquiry, incident, CAUSE_GPU_ARCH_UNSUPPORTED);
    finding_title(finding, "%s does not know the GPU architecture that it was asked for", incident->call->name);
    evidence_call(finding, incident);
    evidence_log(finding, incident->build);
    finding_evidence(finding, "options: %s", phrase_options(incident->build));
    if (device)
        finding_evidence(finding, "the GPU is %s", phrase_device(device));
    finding_fix(finding,
                "install a release of the compiler that supports that architecture, or ask for one that it does");
    return finding;
}

struct finding *explain_architecture(const struct inquiry *inquiry, const struct incident *incident)
{
    struct finding *finding = explain_image(inquiry, incident);
    return finding ? finding : explain_compiler(inquiry, incident);
}
