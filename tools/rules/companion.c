/* driver-companion-missing: a driver loads its compiler lazily, so a missing one surfaces as an ordinary failed build.
 */
#include <CL/cl.h>
#include <cuda.h>
#include <dlfcn.h>

#include "tools/rules/diagnostic.h"
#include "tools/rules/evidence.h"
#include "tools/rules/library_fix.h"
#include "tools/rules/load_failure.h"
#include "tools/rules/targets.h"
#include "tools/support/text.h"

#define PTX_COMPILER "libnvidia-ptxjitcompiler.so.1"

/* Parts that a driver cannot compile without. Any other library has to prove that it is not optional. */
static bool is_compiler_part(const char *name, enum api api)
{
    static const struct {
        const char *stem;
        enum api api; /* API_NONE for any */
    } parts[] = {
        {"libnvidia-nvvm", API_OPENCL},
        {"libnvidia-compiler", API_OPENCL},
        {"libnvidia-ptxjitcompiler", API_NONE},
        {"libnvidia-fatbinaryloader", API_NONE},
        {"libnvidia-gpucomp", API_NONE},
        {"libnvrtc-builtins", API_NVRTC},
        {"libamd_comgr", API_NONE},
        {"libhiprtc-builtins", API_HIPRTC},
        {"libigc", API_OPENCL},
        {"libigdfcl", API_OPENCL},
        {"libopencl-clang", API_OPENCL},
    };
    for (size_t index = 0; index < COUNT_OF(parts); index++)
        if (same_library_stem(name, parts[index].stem) && (parts[index].api == API_NONE || parts[index].api == api))
            return true;
    return false;
}

static bool is_failed_driver_load(const struct library_load *load)
{
    return load->name && load->error && !(load->flags & RTLD_NOLOAD) && load->caller && !load->caller->is_program;
}

static bool loaded_by_another_name(const struct process *process, const struct library_load *failed,
                                   const struct call *call)
{
    array_each (load, &process->loads)
        if ((*load)->result && (*load)->name && (*load)->position < call->ended && (*load)->caller == failed->caller &&
            same_library_stem((*load)->name, failed->name))
            return true;
    return false;
}

/* Optional, if the driver tried something else next and got it, or has built code without it. */
static bool looks_optional(const struct process *process, const struct library_load *failed, const struct call *call)
{
    array_each (item, &process->loads) {
        const struct library_load *load = *item;
        if (load->result && load->caller == failed->caller && load->position > failed->position &&
            load->position < call->ended)
            return true;
        if (!is_failed_driver_load(load) || strcmp(load->name, failed->name) != 0)
            continue;
        array_each (build, &process->builds)
            if ((*build)->outcome == BUILD_SUCCEEDED && happened_during(&(*build)->call, load->position))
                return true;
    }
    return false;
}

static const struct library_load *find_missing(const struct process *process, const struct incident *incident)
{
    const struct call *call = incident->call;
    const char *log = build_log_text(incident->build);
    const struct library_load *best = NULL;
    int best_rank = 0;
    array_each (item, &process->loads) {
        const struct library_load *load = *item;
        if (!is_failed_driver_load(load) || !load->during || load->position > call->ended ||
            loaded_by_another_name(process, load, call))
            continue;
        bool is_during = happened_during(call, load->position) && load->thread == call->thread;
        bool is_in_log = strstr(log, library_stem(load->name));
        int rank = 0;
        /* A driver tries once and remembers, so a part that it is known to need counts from an earlier call too. */
        if (is_in_log || (is_compiler_part(load->name, call->api) && !log_names_a_line(log)))
            rank = is_during ? 3 : is_in_log || !*log ? 2 : 0;
        else if (is_during && !*log && call->returned && !looks_optional(process, load, call))
            rank = 1;
        if (rank > best_rank)
            best = load, best_rank = rank;
    }
    return best;
}

/* NVIDIA's OpenCL driver passes this status of CUDA's on, from clCreateContext. */
static bool says_no_compiler(const struct call *call)
{
    return (call->api == API_CUDA || call->api == API_OPENCL) && STATUS_IS(call, CUDA_ERROR_JIT_COMPILER_NOT_FOUND);
}

/* Whether the status leaves room for a missing compiler. */
static bool may_lack_compiler(const struct inquiry *inquiry, const struct incident *incident)
{
    const struct call *call = incident->call;
    const struct image *image = image_of(incident->build);
    if (says_no_compiler(call))
        return true;
    if (!incident->fails_build || incident->build->kind == BUILD_CHILD)
        return false;
    if (call->api == API_OPENCL)
        return !STATUS_IS(call, CL_INVALID_VALUE, CL_INVALID_DEVICE, CL_INVALID_CONTEXT, CL_INVALID_PROGRAM,
                          CL_INVALID_OPERATION, CL_INVALID_BUILD_OPTIONS, CL_INVALID_COMPILER_OPTIONS,
                          CL_INVALID_LINKER_OPTIONS);
    if (call->api != API_CUDA)
        return true;
    if (STATUS_IS(call, CUDA_ERROR_INVALID_VALUE, CUDA_ERROR_INVALID_CONTEXT, CUDA_ERROR_OUT_OF_MEMORY,
                  CUDA_ERROR_NOT_INITIALIZED, CUDA_ERROR_FILE_NOT_FOUND, CUDA_ERROR_JIT_COMPILATION_DISABLED))
        return false;
    return !image || image_member_for(image, IMAGE_PTX, device_of(inquiry->process, incident->build));
}

/* The loader names the file that it did not find, which may be a dependency of the one that was asked for. */
static const char *absent_file(const struct library_load *load)
{
    struct loader_error error;
    loader_error_read(load->error, &error);
    return error.problem == LOADER_NO_FILE ? phrase("%s", error.file) : NULL;
}

static void describe_attempts(struct finding *finding, const struct process *process, const struct call *call,
                              const struct library_load *first)
{
    struct text names = {0};
    array_each (item, &process->loads) {
        const struct library_load *load = *item;
        if (is_failed_driver_load(load) && load->during == first->during &&
            same_library_stem(load->name, first->name)) {
            text_separate(&names, " and ");
            text_add(&names, "%s", load->name);
        }
    }
    const char *absent = absent_file(first);
    finding_evidence(finding, "during %s, %s tried %s: %s",
                     happened_during(call, first->position) ? "that call" : phrase("an earlier %s", first->during_name),
                     library_label(first->caller), text_string(&names),
                     absent && same_library_stem(absent, first->name) ? "not found" : first->error);
    text_free(&names);
}

static void describe_fitting_ptx(struct finding *finding, const struct process *process, const struct build *build)
{
    const struct image *image = image_of(build);
    const struct device *device = image ? device_of(process, build) : NULL;
    const struct image_member *ptx = device ? image_member_for(image, IMAGE_PTX, device) : NULL;
    if (ptx && ptx->architecture && device->architecture)
        finding_evidence(finding, "the PTX is not at fault: its target, %s (sm_%u), fits %s", ptx->target,
                         ptx->architecture, phrase_device(device));
}

/* The part may be in order, and be refused for an old C runtime or a shadowed dependency. */
static bool blame_other_library(struct finding *finding, const struct process *process, const struct library_load *load)
{
    struct load_failure failure;
    load_failure_read(&failure, process, load);
    if (failure.cause == CAUSE_DRIVER_LOAD_FAILED)
        return false;
    finding->cause = failure.cause;
    load_failure_describe(&failure, finding, phrase("the compiler %s", file_name_of(load->name)));
    return true;
}

struct finding *explain_companion(const struct inquiry *inquiry, const struct incident *incident)
{
    const struct process *process = inquiry->process;
    const struct call *call = incident->call;
    if (!may_lack_compiler(inquiry, incident))
        return NULL;
    const struct library_load *load = find_missing(process, incident);
    bool status_says_so = says_no_compiler(call);
    if (!load && !status_says_so)
        return NULL;

    const struct library *driver = load ? load->caller : call->provider;
    const char *wanted = load ? file_name_of(load->name) : PTX_COMPILER;
    struct finding *finding = inquiry_finding(inquiry, incident, CAUSE_DRIVER_COMPANION_MISSING);
    finding_title(finding, "%s could not load %s, which it needs to compile device code",
                  driver ? library_label(driver) : "the driver", wanted);
    /* Whatever the program fell back on, the installation is broken. */
    if (finding->severity == SEVERITY_NOTE)
        finding->severity = SEVERITY_WARNING;
    evidence_call(finding, incident);
    if (load && blame_other_library(finding, process, load))
        return finding;
    if (load)
        describe_attempts(finding, process, call, load);
    describe_fitting_ptx(finding, process, incident->build);
    evidence_log(finding, incident->build);
    evidence_driver_words(finding, process, call);

    const char *absent = load ? absent_file(load) : wanted;
    if (absent)
        suggest_library_fix(finding, process, driver, file_name_of(absent));
    else
        finding_fix(finding, "the file is there but unusable: replace it with the %s that belongs to this %s", wanted,
                    library_label(driver));
    return finding;
}
