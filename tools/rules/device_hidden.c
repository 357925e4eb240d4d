/* device-hidden: a variable leaves the process no device, or fewer than it counts on. */
#include <ctype.h>
#include <cuda.h>
#include <errno.h>

#include "format/trace/record.h"
#include "tools/rules/library_fix.h"
#include "tools/rules/no_gpu.h"

#define NVIDIA_NODES "/dev/nvidia"

/* Each is a list of numbers or UUIDs, which ends at the first entry that names no device. */
static const struct mask {
    const char *variable;
    enum gpu_vendor vendor;
    enum api api; /* API_NONE for each of the vendor's */
} masks[] = {
    {"CUDA_VISIBLE_DEVICES", VENDOR_NVIDIA, API_NONE}, {"ROCR_VISIBLE_DEVICES", VENDOR_AMD, API_NONE},
    {"HIP_VISIBLE_DEVICES", VENDOR_AMD, API_HIP},      {"CUDA_VISIBLE_DEVICES", VENDOR_AMD, API_HIP},
    {"GPU_DEVICE_ORDINAL", VENDOR_AMD, API_NONE},
};

static const char *value_of(const struct process *process, const struct mask *mask, enum api api, unsigned vendors)
{
    bool applies = vendors & mask->vendor && (mask->api == API_NONE || mask->api == api);
    return applies ? variable_at_failure(process, mask->variable) : NULL;
}

static bool is_uuid(const char *entry)
{
    return starts_with(entry, "GPU-") || starts_with(entry, "MIG-");
}

static size_t count_nodes(const struct process *process, enum gpu_vendor vendor)
{
    const char *prefix = vendor == VENDOR_NVIDIA ? NVIDIA_NODES : "/dev/dri/renderD";
    size_t count = 0;
    array_each (node, &process->surroundings.nodes)
        count += starts_with(node->path, prefix) && isdigit((unsigned char)node->path[strlen(prefix)]) && !node->error;
    return count;
}

static struct finding *report(const struct attempt *attempt, const char *variable, const char *what)
{
    const char *value = variable_at_failure(attempt->process, variable);
    const char *first = process_variable(attempt->process, variable);
    struct finding *finding = attempt_finding(attempt, CAUSE_DEVICE_HIDDEN, ABSENCE_PLAIN);
    finding_title(finding, "%s found no device: %s%s %s", api_name(attempt->api), variable,
                  !value   ? ""
                  : *value ? phrase("=%.100s", value)
                           : " is empty, which",
                  what);
    if (value && (!first || strcmp(first, value) != 0))
        finding_evidence(finding, "the program itself set that value");
    return finding;
}

static bool says_no_device(const struct attempt *attempt)
{
    return attempt->api != API_CUDA || STATUS_IS(attempt->call, CUDA_ERROR_NO_DEVICE, CUDA_ERROR_INVALID_DEVICE);
}

/* POCL_DEVICES, if it asks for no CPU device, and PoCL is the only driver and gave no device. Otherwise NULL. */
static const char *pocl_choice_without_cpu(const struct attempt *attempt)
{
    const char *choice = variable_at_failure(attempt->process, "POCL_DEVICES");
    bool has_cpu = !choice || strstr(choice, "pthread") || strstr(choice, "basic") || strstr(choice, "cpu");
    return attempt->vendors == VENDOR_POCL && !attempt->process->devices.count && !has_cpu ? choice : NULL;
}

struct finding *check_pocl_choice(const struct attempt *attempt)
{
    if (!pocl_choice_without_cpu(attempt))
        return NULL;
    /* Without its cache, PoCL has no device of any kind. */
    array_each (failure, &attempt->process->file_failures)
        if (strcmp(failure->operation, "mkdir") == 0 && failure->error != ENOENT && failure->error != EEXIST &&
            happened_during(attempt->call, failure->position))
            return NULL;
    struct finding *finding = report(attempt, "POCL_DEVICES", "leaves out the CPU, and PoCL has no CUDA device here");
    finding_fix(finding, "unset POCL_DEVICES to run on the CPU; a GPU needs its driver, and a PoCL built for CUDA");
    return finding;
}

static struct finding *check_switches(const struct attempt *attempt)
{
    const struct process *process = attempt->process;
    const char *passed = variable_at_failure(process, "NVIDIA_VISIBLE_DEVICES");
    const char *pocl = pocl_choice_without_cpu(attempt);
    struct finding *finding = NULL;
    /* The container's runtime reads this one, and sets it to "void" itself once it has passed the devices on. */
    if (attempt->vendors & VENDOR_NVIDIA && passed && strcmp(passed, "none") == 0 && process->container &&
        !count_nodes(process, VENDOR_NVIDIA)) {
        finding = report(attempt, "NVIDIA_VISIBLE_DEVICES", "gave the container the driver and no GPU");
        suggest_passing_gpu(finding, process, VENDOR_NVIDIA);
    } else if (pocl && !strstr(pocl, "cuda")) {
        finding = report(attempt, "POCL_DEVICES", "names none that PoCL has");
        finding_fix(finding, "unset POCL_DEVICES");
    }
    return finding;
}

struct finding *check_all_hidden(const struct attempt *attempt)
{
    if (!says_no_device(attempt))
        return NULL;
    for (const struct mask *mask = masks; mask < masks + COUNT_OF(masks); mask++) {
        const char *value = value_of(attempt->process, mask, attempt->api, attempt->vendors);
        const char *entry = value ? value + strspn(value, " ") : NULL;
        if (!entry || isdigit((unsigned char)*entry) || is_uuid(entry))
            continue;
        bool is_meant = !*entry || *entry == '-' || strcmp(entry, "NoDevFiles") == 0;
        struct finding *finding =
            report(attempt, mask->variable, is_meant ? "hides them all" : "is not a list of devices");
        if (lacks_slurm_gpu(attempt->process))
            finding_fix(finding, "ask Slurm for a GPU, with --gres=gpu:1");
        else
            finding_fix(finding, "unset %s, or set it to numbers from 0 with commas between: 0,1", mask->variable);
        return finding;
    }
    return check_switches(attempt);
}

static bool has_repeat(const char *list)
{
    for (const char *entry = list, *comma; (comma = strchr(entry, ',')); entry = comma + 1)
        if (strstr(phrase("%s,", comma), phrase(",%.*s,", (int)(comma - entry), entry)))
            return true;
    return false;
}

/* After the device nodes have been cleared, since a good list finds nothing on a machine with no driver either. */
struct finding *check_choice_of_devices(const struct attempt *attempt)
{
    const struct process *process = attempt->process;
    for (const struct mask *mask = masks; says_no_device(attempt) && mask < masks + COUNT_OF(masks); mask++) {
        const char *value = value_of(process, mask, attempt->api, attempt->vendors);
        if (!value)
            continue;
        size_t count = count_nodes(process, mask->vendor);
        unsigned long first = strtoul(value, NULL, 10);
        bool repeats =
            mask->vendor == VENDOR_NVIDIA && STATUS_IS(attempt->call, CUDA_ERROR_INVALID_DEVICE) && has_repeat(value);
        if (!repeats && !is_uuid(value) && (first == 0 || first < count))
            continue;
        struct finding *finding =
            report(attempt, mask->variable, repeats ? "names one twice" : "names none that this process has");
        if (count)
            finding_evidence(finding, "it has the nodes of %s, numbered from 0", phrase_count(count, "GPU"));
        finding_fix(finding, "unset %s, or %s", mask->variable,
                    repeats          ? "name each device once"
                    : is_uuid(value) ? "take the UUID from this machine's list of devices"
                                     : "count from 0 among the GPUs that the job or container was given");
        return finding;
    }
    return NULL;
}

static size_t count_devices(const struct process *process, enum api api)
{
    size_t count = 0;
    array_each (device, &process->devices)
        count += (*device)->api == api;
    return count;
}

static void describe_count(struct finding *finding, const struct process *process, enum api api)
{
    bool is_masked = false;
    for (const struct mask *mask = masks; mask < masks + COUNT_OF(masks); mask++) {
        const char *value = value_of(process, mask, api, api == API_HIP ? VENDOR_AMD : VENDOR_NVIDIA);
        if (value)
            finding_evidence(finding, "%s=%s: the devices that it lists are numbered again, from 0", mask->variable,
                             value);
        is_masked |= value != NULL;
    }
    finding_fix(finding, "use a device number below %zu%s", count_devices(process, api),
                is_masked ? ", or list more devices in that variable" : "");
    if (process_variable(process, "SLURM_JOB_ID"))
        finding_fix(finding, "with --gpus-per-task or --gpu-bind, each task's GPU is number 0");
}

struct finding *check_ordinal(const struct attempt *attempt)
{
    const struct call *call = attempt->call;
    struct value ordinal = record_find(call->inputs, FIELD_ORDINAL);
    size_t count = count_devices(attempt->process, attempt->api);
    /* A number of thousands is no miscount but garbage. */
    if (!STATUS_IS(call, CUDA_ERROR_INVALID_DEVICE) || ordinal.kind != VALUE_NUMBER || ordinal.number < count ||
        ordinal.number > UINT8_MAX)
        return NULL;
    struct finding *finding = attempt_finding(attempt, CAUSE_DEVICE_HIDDEN, ABSENCE_PLAIN);
    finding_title(finding, "%s asked for device %u, and the process sees %s", call->name, (unsigned)ordinal.number,
                  phrase_count(count, "device"));
    describe_count(finding, attempt->process, attempt->api);
    return finding;
}

/* cudaSetDevice refuses a number past the count without asking the driver, so no call shows it. */
void note_rank_without_device(const struct inquiry *inquiry)
{
    static const char *const variables[] = {"LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID"};
    const struct process *process = inquiry->process;
    size_t count = count_devices(process, API_CUDA);
    for (size_t i = 0; i < COUNT_OF(variables) && count && !used_device_after(process, 0); i++) {
        const char *rank = process_variable(process, variables[i]);
        if (!rank)
            continue;
        if (strtoul(rank, NULL, 10) < count || inquiry_errors(inquiry))
            return;
        struct finding *finding = finding_add(inquiry->findings, CAUSE_DEVICE_HIDDEN, SEVERITY_WARNING, process, NULL);
        finding_title(finding, "the machine runs more ranks than the %s that each sees", phrase_count(count, "device"));
        finding_evidence(finding, "with %s=%s, the process started CUDA, never used a device, and %s", variables[i],
                         rank, phrase_ending(process));
        describe_count(finding, process, API_CUDA);
        return;
    }
}
