/* cache-unusable: a compiler could not make, write or map the files that it works with. */
#include <errno.h>

#include "tools/rules/diagnostic.h"
#include "tools/rules/evidence.h"
#include "tools/rules/recovery.h"
#include "tools/support/text.h"

/* The more particular comes first. */
static const char *const folder_variables[] = {
    "POCL_CACHE_DIR",
    "TRITON_CACHE_DIR",
    "TORCHINDUCTOR_CACHE_DIR",
    "CUPY_CACHE_DIR",
    "PYCUDA_CACHE_DIR",
    "XDG_CACHE_HOME",
    "TMPDIR",
    "HOME",
};

static bool lies_in(const char *path, const char *folder)
{
    size_t length = folder ? strlen(folder) : 0;
    while (length > 1 && folder[length - 1] == '/')
        length--;
    return length && strncmp(path, folder, length) == 0 && (length == 1 || !path[length] || path[length] == '/');
}

/* A folder that cannot be made may also be the parent of the one that the variable names. */
static const char *variable_behind(const struct process *process, const char *path)
{
    for (size_t index = 0; index < COUNT_OF(folder_variables); index++) {
        const char *folder = process_variable(process, folder_variables[index]);
        if (folder && (lies_in(path, folder) || lies_in(folder, path)))
            return folder_variables[index];
    }
    return NULL;
}

static void advise(struct finding *finding, const struct process *process, const char *path, const char *quality)
{
    const char *variable = variable_behind(process, path);
    if (variable)
        finding_evidence(finding, "%s is %s", variable, process_variable(process, variable));
    if (!variable || strcmp(variable, "HOME") == 0)
        variable = strstr(path, "/pocl")               ? "POCL_CACHE_DIR"
                   : strstr(path, "/.triton")          ? "TRITON_CACHE_DIR"
                   : variable || strstr(path, "cache") ? "XDG_CACHE_HOME"
                                                       : "TMPDIR";
    finding_fix(finding, "set %s to a folder %s", variable, quality);
    const char *container = process->container ? process->container : "";
    if (strcmp(container, "Apptainer") == 0)
        finding_fix(finding, "an image is read-only, so bind one in with --bind, or use --writable-tmpfs");
    else if (strcmp(container, "Kubernetes") == 0)
        finding_fix(finding, "mount an emptyDir volume for it");
    else if (strcmp(container, "Docker") == 0 || strcmp(container, "Podman") == 0)
        finding_fix(finding, "give the container one with -v, or with --tmpfs /cache:exec");
}

/* These drivers go on without their caches, so a failure beside one has another cause. */
static bool is_dispensable(const struct process *process, const char *path)
{
    static const char *const caches[] = {"/.nv",          "ComputeCache", "mesa_shader_cache", "_compiler_cache",
                                         "/.cache/comgr", "/cl_cache"};
    for (size_t index = 0; index < COUNT_OF(caches); index++)
        if (strstr(path, caches[index]))
            return true;
    return lies_in(path, process_variable(process, "CUDA_CACHE_PATH")) || lies_in(path, "/proc") ||
           lies_in(path, "/sys") || (lies_in(path, "/dev") && !lies_in(path, "/dev/shm"));
}

/* Making a folder with its parents begins with failures, so the last one counts. */
static const struct file_failure *failed_write(const struct process *process, const struct call *call)
{
    const struct file_failure *found = NULL;
    array_each (failure, &process->file_failures) {
        int error = failure->error;
        bool writes = strcmp(failure->operation, "create") == 0 || strcmp(failure->operation, "mkdir") == 0;
        bool is_refusal = error == EROFS || error == EACCES || error == EPERM || error == ENOSPC || error == EDQUOT ||
                          error == ENOTDIR || (error == ENOENT && call->api == API_HIPRTC);
        if (writes && is_refusal && happened_during(call, failure->position) && !is_dispensable(process, failure->path))
            found = failure;
    }
    return found;
}

static bool has_pocl(const struct process *process)
{
    array_each (library, &process->libraries)
        if (starts_with(library_label(*library), "libpocl"))
            return true;
    return false;
}

/* NVIDIA's compilers work in memory. PoCL makes its cache as it starts, and has no device without it. */
static bool needs_files(const struct process *process, const struct incident *incident)
{
    const struct call *call = incident->call;
    if (!incident->fails_build)
        return call->api == API_OPENCL && weight_of(call->action) == WEIGHT_SETUP && has_pocl(process);
    const struct device *device = device_of(process, incident->build);
    bool is_nvidia = device && device->platform && starts_with(device->platform, "NVIDIA");
    return call->api == API_HIPRTC || call->api == API_NONE || (call->api == API_OPENCL && !is_nvidia);
}

/* Noted just before the build began. Only PoCL needs room in its cache. */
static const char *full_folder_at(const struct process *process, const struct build *build)
{
    uint64_t previous = 0;
    array_each (other, &process->builds)
        if ((*other)->call.thread == build->call.thread && (*other)->call.began < build->call.began)
            previous = (*other)->call.began;
    const char *temporary = process_variable(process, "TMPDIR");
    bool is_pocl = build->call.api == API_OPENCL && device_is_pocl(device_of(process, build));
    const char *found = NULL;
    array_each (folder, &process->full_folders) {
        bool is_temporary = strcmp(folder->path, temporary && *temporary ? temporary : "/tmp") == 0;
        if (!found && folder->thread == build->call.thread && previous < folder->position &&
            folder->position < build->call.began && (is_pocl || is_temporary))
            found = folder->path;
    }
    return found;
}

static struct finding *explain_write(const struct inquiry *inquiry, const struct incident *incident)
{
    static const char *const signs[] = {"No space left on device",       "Read-only file system", "Disk quota exceeded",
                                        "unable to make temporary file", "open output file",      NULL};
    const struct process *process = inquiry->process;
    const char *log = incident->fails_build ? build_log_text(incident->build) : "";
    bool is_logged = !log_names_a_line(log) && log_line_with(log, signs);
    if (!is_logged && (log_telling_line(log) || !needs_files(process, incident)))
        return NULL;
    const struct file_failure *failure = failed_write(process, incident->call);
    const char *full = incident->fails_build && !failure ? full_folder_at(process, incident->build) : NULL;
    if (!is_logged && !failure && !full)
        return NULL;

    struct finding *finding = inquiry_finding(inquiry, incident, CAUSE_CACHE_UNUSABLE);
    evidence_call(finding, incident);
    if (failure) {
        finding_title(finding, "the compiler cannot write its files: %s", strerror(failure->error));
        finding_evidence(finding, "during that call, it could not %s %s", failure->operation, failure->path);
    } else {
        finding_title(finding, "the compiler cannot write its files%s", full ? ": the disk is full" : "");
    }
    if (full)
        finding_evidence(finding, "%s had no room left when the build began", full);
    if (is_logged)
        evidence_log(finding, incident->build);
    /* A program that finds no device may do without one. */
    if (!incident->fails_build && finding->severity == SEVERITY_ERROR && !process_failed(process) &&
        !process_died(process))
        finding->severity = SEVERITY_WARNING;
    advise(finding, process, failure ? failure->path : full ? full : "", "that can be written to and has room");
    return finding;
}

const struct library_load *unmappable_code(const struct process *process)
{
    const struct library_load *found = NULL;
    array_each (item, &process->loads) {
        const struct library_load *load = *item;
        if (found && load->result && load->name && strcmp(file_name_of(load->name), file_name_of(found->name)) == 0)
            found = NULL;
        if (!load->name || !load->error || !starts_with(load->error, load->name) ||
            !strstr(load->error, "failed to map segment") || strstr(load->error, "allocate memory"))
            continue;
        bool is_cached = strstr(load->name, "cache/") || strstr(load->name, "/torchinductor_") ||
                         (load->caller && starts_with(library_label(load->caller), "libpocl"));
        found = is_cached && !starts_with(file_name_of(load->name), "lib") ? load : found;
    }
    return found;
}

static void describe_unmappable(struct finding *finding, const struct process *process, const struct library_load *load)
{
    finding_title(finding, "compiled code cannot be run from the cache, as on a noexec mount");
    finding_evidence(finding, "the loader said: %s", load->error);
    advise(finding, process, load->name, "that is not mounted noexec");
}

struct finding *explain_cache(const struct inquiry *inquiry, const struct incident *incident)
{
    const struct process *process = inquiry->process;
    const struct library_load *load =
        incident->call->returned || incident->fails_build ? NULL : unmappable_code(process);
    if (!load)
        return explain_write(inquiry, incident);
    struct finding *finding = inquiry_finding(inquiry, incident, CAUSE_CACHE_UNUSABLE);
    describe_unmappable(finding, process, load);
    finding_evidence(finding, "then the process %s inside %s", phrase_ending(process), incident->call->name);
    return finding;
}

void note_unmappable_cache(const struct inquiry *inquiry)
{
    const struct process *process = inquiry->process;
    const struct library_load *load = unmappable_code(process);
    if (!load || inquiry_errors(inquiry) || !(process_failed(process) || process_died(process)))
        return;
    struct finding *finding = finding_add(inquiry->findings, CAUSE_CACHE_UNUSABLE, SEVERITY_ERROR, process, NULL);
    finding->position = load->position;
    describe_unmappable(finding, process, load);
}
