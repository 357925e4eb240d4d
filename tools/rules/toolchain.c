/* toolchain-newer-than-driver: the PTX or cubin comes from a CUDA release that the driver does not know. */
#include <cuda.h>
#include <stdio.h>

#include "tools/rules/evidence.h"
#include "tools/rules/targets.h"

/* The CUDA release that brought each PTX version. From each row on, both minor numbers rise together. */
static const struct {
    unsigned ptx, cuda;
} releases[] = {{60, 9000}, {63, 10000}, {70, 11000}, {80, 12000}, {85, 12050}, {85, 12060}, {90, 13000}};

/* 0 for a release that is not known. */
static unsigned newest_ptx_of(unsigned cuda)
{
    unsigned ptx = 0;
    for (size_t index = 0; index < COUNT_OF(releases); index++)
        if (releases[index].cuda <= cuda && releases[index].cuda / 1000 == cuda / 1000)
            ptx = releases[index].ptx + (cuda - releases[index].cuda) / 10;
    return ptx;
}

static unsigned version_after(const char *log, const char *words)
{
    const char *found = strstr(log, words);
    unsigned major, minor;
    return found && sscanf(found + strlen(words), "%3u.%1u", &major, &minor) == 2 ? major * 10 + minor : 0;
}

static const char *ptx_version(unsigned version)
{
    return version ? phrase("PTX %u.%u", version / 10, version % 10) : "a newer PTX version";
}

static const char *driver_of(const struct process *process)
{
    unsigned version = process->driver_version[API_CUDA];
    return phrase("the driver%s%s", process->kernel_module ? phrase(" %s", process->kernel_module) : "",
                  version ? phrase(" (CUDA %s)", phrase_cuda_version(version)) : "");
}

static struct finding *add_finding(const struct inquiry *inquiry, const struct incident *incident,
                                   const struct image_member *member)
{
    const struct image *image = image_of(incident->build);
    unsigned driver = inquiry->process->driver_version[API_CUDA], toolkit = member ? member->toolkit : 0;
    struct finding *finding = inquiry_finding(inquiry, incident, CAUSE_TOOLCHAIN_NEWER_THAN_DRIVER);
    evidence_call(finding, incident);
    if (image)
        finding_evidence(finding, "the image: %s, for %s%s", phrase_image(image), phrase_targets(image),
                         toolkit ? phrase(", made by CUDA %s", phrase_cuda_version(toolkit)) : "");
    evidence_log(finding, incident->build);
    if (!*build_log_text(incident->build))
        evidence_driver_words(finding, inquiry->process, incident->call);

    finding_fix(finding, "update the NVIDIA driver%s%s, or rebuild with %s",
                inquiry->process->container ? " on the host" : "",
                toolkit > driver ? phrase(" to one for CUDA %s", phrase_cuda_version(toolkit)) : "",
                driver ? phrase("CUDA %s or older", phrase_cuda_version(driver)) : "an older CUDA toolkit");
    return finding;
}

static struct finding *explain_ptx(const struct inquiry *inquiry, const struct incident *incident)
{
    const char *log = build_log_text(incident->build);
    const struct image *image = image_of(incident->build);
    const struct device *device = incident->build ? device_of(inquiry->process, incident->build) : NULL;
    const struct image_member *member = image ? image_member_for(image, IMAGE_PTX, device) : NULL;
    unsigned needed = version_after(log, "Unsupported .version "), known = version_after(log, "current version is '");
    /* Drivers from before the status was introduced say it only in the log. */
    if (!STATUS_IS(incident->call, CUDA_ERROR_UNSUPPORTED_PTX_VERSION) && !(incident->fails_build && needed > known))
        return NULL;
    needed = needed ? needed : member ? member->ptx_version : 0;
    known = known ? known : newest_ptx_of(inquiry->process->driver_version[API_CUDA]);

    struct finding *finding = add_finding(inquiry, incident, member);
    finding_title(finding, "the code is in %s, but %s %s", ptx_version(needed), driver_of(inquiry->process),
                  known && known < needed ? phrase("only knows %s", ptx_version(known)) : "is too old for it");
    unsigned driver = inquiry->process->driver_version[API_CUDA];
    if (device && device->architecture && member && member->toolkit && member->toolkit / 1000 == driver / 1000)
        finding_fix(finding, "a cubin for this GPU (-arch=sm_%u) would also load", device->architecture);
    return finding;
}

/* Within one major release, a newer cubin is fine. */
static struct finding *explain_cubin(const struct inquiry *inquiry, const struct incident *incident)
{
    const struct image *image = image_of(incident->build);
    unsigned driver = inquiry->process->driver_version[API_CUDA];
    if (!image || !driver ||
        !STATUS_IS(incident->call, CUDA_ERROR_INVALID_IMAGE, CUDA_ERROR_NO_BINARY_FOR_GPU, CUDA_ERROR_INVALID_SOURCE))
        return NULL;
    const struct image_member *member =
        image_member_for(image, IMAGE_CUBIN, device_of(inquiry->process, incident->build));
    if (!member || member->toolkit / 1000 <= driver / 1000)
        return NULL;

    struct finding *finding = add_finding(inquiry, incident, member);
    finding_title(finding, "the cubin was made by CUDA %s, which is too new for %s",
                  phrase_cuda_version(member->toolkit), driver_of(inquiry->process));
    return finding;
}

struct finding *explain_toolchain(const struct inquiry *inquiry, const struct incident *incident)
{
    if (incident->call->api != API_CUDA)
        return NULL;
    struct finding *finding = explain_ptx(inquiry, incident);
    return finding ? finding : explain_cubin(inquiry, incident);
}
