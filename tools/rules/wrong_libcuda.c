/* wrong-libcuda: NVIDIA's libraries work only with the kernel module of their own release. */
#include <cuda.h>

#include "tools/rules/copies.h"
#include "tools/rules/library_fix.h"
#include "tools/rules/no_gpu.h"

/* "580.178.04" of libcuda.so.580.178.04; NULL for a file that is not named for a release. */
static const char *release_of(const char *path)
{
    const char *suffix = strstr(file_name_of(path), ".so."), *release = suffix ? suffix + strlen(".so.") : "";
    return strspn(release, "0123456789") >= strlen("580") && strchr(release, '.') ? release : NULL;
}

/* Negative if the library is older than the kernel module; 0 also if either is unknown. */
static int compare_release(const struct process *process, const char *path)
{
    const char *release = release_of(path);
    return release && process->kernel_module ? strverscmp(release, process->kernel_module) : 0;
}

static const struct library_copy *fitting_copy(const struct process *process, const struct library_search *search)
{
    for (size_t i = 0; search && i < search->copies.count; i++) {
        const struct library_copy *copy = &search->copies.items[i];
        bool is_driver = release_of(copy->target) || starts_with(copy->target, "/usr/lib/wsl/") ||
                         starts_with(copy->target, "/.singularity.d/libs/");
        if (!(copy->flags & FACT_CHOSEN) && !phrase_flaw(copy) && is_driver && !is_compat_path(copy->target) &&
            compare_release(process, copy->target) == 0)
            return copy;
    }
    return NULL;
}

static void suggest_fix(struct finding *finding, const struct process *process, const struct library *library,
                        bool is_stub)
{
    const struct library_search *search = search_named(process, phrase("%s.so.1", library_stem(library->path)));
    const struct library_copy *better = fitting_copy(process, search);
    bool is_misplaced = is_stub || is_compat_path(library->path) || better;
    evidence_choice(finding, process, search);
    if (better)
        finding_evidence(finding, "the driver's own is %s, in %s", better->target, phrase_way_to(process, better));
    evidence_container(finding, process);

    if (is_misplaced && copy_with(search, FACT_CHOSEN))
        suggest_other_copy(finding, process, search, better);
    else if (is_misplaced)
        finding_fix(finding, "take %s off the library search path", folder_of(library->name));
    else if (ran_in(process, "WSL") || node_named(process, "/dev/dxg"))
        finding_fix(finding, "remove the Linux driver's packages, and use the libcuda in /usr/lib/wsl/lib");
    else if (process->container)
        finding_fix(finding, "remove the driver's libraries from the image, so that the host's are used; if this is "
                             "the host's, reboot the host, whose driver was updated while it ran");
    else
        finding_fix(finding, "reboot, if the driver was updated while the machine ran; else install the same release "
                             "of its libraries and its kernel module");
    if (is_stub && search && !better) {
        finding_evidence(finding, "no other libcuda.so.1 was found");
        if (!suggest_passing_gpu(finding, process, VENDOR_NVIDIA))
            finding_fix(finding, "install NVIDIA's driver, which the toolkit does not include");
    }
}

static void describe_stub(struct finding *finding, const struct process *process, const struct library *library)
{
    finding_title(finding, "the libcuda that loaded is the toolkit's stub, which is only for linking");
    finding_evidence(finding, "it is %s", library->path);
    suggest_fix(finding, process, library, true);
}

static void describe_mismatch(struct finding *finding, const struct process *process, const struct library *library)
{
    const char *release = release_of(library->path), *stem = library_stem(library->path);
    const char *what = is_compat_path(library->path) ? phrase("the compat copy of %s", stem) : stem;
    if (compare_release(process, library->path))
        finding_title(finding, "%s is of driver %s, but the kernel module is %s", what, release,
                      process->kernel_module);
    else
        finding_title(finding, "%s%s does not fit the kernel module", what, release ? phrase(" %s", release) : "");
    finding_evidence(finding, "it is %s", library->path);
    suggest_fix(finding, process, library, false);
}

struct finding *check_refused_libcuda(const struct attempt *attempt)
{
    const struct call *call = attempt->call;
    if (attempt->api != API_CUDA || !call->provider)
        return NULL;
    /* A machine with no GPU may have the stub on purpose, so that programs start. */
    if (STATUS_IS(call, CUDA_ERROR_STUB_LIBRARY) || is_stub_path(call->provider->path)) {
        struct finding *finding = attempt_finding(attempt, CAUSE_WRONG_LIBCUDA,
                                                  attempt->process->kernel_module ? ABSENCE_DEFECT : ABSENCE_PLAIN);
        describe_stub(finding, attempt->process, call->provider);
        return finding;
    }
    if (!STATUS_IS(call, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE))
        return NULL;
    struct finding *finding = attempt_finding(attempt, CAUSE_WRONG_LIBCUDA, ABSENCE_DEFECT);
    describe_mismatch(finding, attempt->process, call->provider);
    if (STATUS_IS(call, CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE))
        finding_evidence(finding, "a libcuda newer than the kernel module works only on data-centre GPUs");
    return finding;
}

static bool is_unfit(const struct process *process, const struct library *library)
{
    int order = compare_release(process, library->path);
    /* WSL has no kernel module of NVIDIA's, and its own libcuda is not named for a release. */
    bool is_linux_driver_in_wsl = node_named(process, "/dev/dxg") && release_of(library->path);
    return order < 0 || (order > 0 && !is_compat_path(library->path)) || is_linux_driver_in_wsl;
}

/* Older releases, and the OpenCL driver, report a mismatch as a machine with no GPU. */
struct finding *check_libcuda_version(const struct attempt *attempt)
{
    array_each (library, &attempt->process->libraries) {
        /* The OpenCL driver loads libcuda too, but works even with the stub. */
        bool is_driver =
            same_library_stem((*library)->path, attempt->api == API_OPENCL ? "libnvidia-opencl" : "libcuda");
        if (!(attempt->vendors & VENDOR_NVIDIA) || !is_driver || !is_unfit(attempt->process, *library))
            continue;
        struct finding *finding = attempt_finding(attempt, CAUSE_WRONG_LIBCUDA, ABSENCE_DEFECT);
        describe_mismatch(finding, attempt->process, *library);
        return finding;
    }
    return NULL;
}

/* CUDA's runtime gives up before cuInit on a libcuda that is older than itself. */
void note_unused_libcuda(const struct inquiry *inquiry)
{
    const struct process *process = inquiry->process;
    if (process->driver_version[API_CUDA] || inquiry_found(inquiry, CAUSE_WRONG_LIBCUDA))
        return;
    array_each (item, &process->loads) {
        const struct library_load *load = *item;
        const struct library *library = load->result;
        if (!library || !load->name || api_of_library(load->name) != API_CUDA ||
            !(is_stub_path(library->path) || compare_release(process, library->path) < 0) ||
            weigh_absence(inquiry, API_CUDA, load->position, ABSENCE_PLAIN) != SEVERITY_ERROR)
            continue;
        struct finding *finding = finding_add(inquiry->findings, CAUSE_WRONG_LIBCUDA, SEVERITY_ERROR, process, NULL);
        finding->position = load->position;
        finding_evidence(finding, "the process loaded it, never got as far as cuInit, and %s", phrase_ending(process));
        (is_stub_path(library->path) ? describe_stub : describe_mismatch)(finding, process, library);
        return;
    }
}
