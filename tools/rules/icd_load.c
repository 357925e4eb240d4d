/* An OpenCL driver, or a part of any driver, that did not load. An ICD loader passes over one without a word. */
#include "tools/rules/load_failure.h"
#include "tools/rules/no_gpu.h"

static bool variable_has(const struct process *process, const char *variable, const char *part)
{
    const char *value = variable_at_failure(process, variable);
    return value && strstr(value, part);
}

/* ocl-icd takes OCL_ICD_VENDORS for a library when no such folder exists. */
static bool is_mistaken_folder(const struct process *process, const struct library_load *load)
{
    return load->error && strchr(load->name, '/') && !strstr(file_name_of(load->name), ".so") &&
           variable_has(process, "OCL_ICD_VENDORS", load->name);
}

bool loads_icd(const struct process *process, const struct library_load *load)
{
    return load->name && load->caller && is_icd_loader(library_label(load->caller)) &&
           !variable_has(process, "OPENCL_LAYERS", load->name) && !is_mistaken_folder(process, load);
}

bool is_icd_explained(const struct inquiry *inquiry)
{
    array_each (incident, &inquiry->incidents) {
        const struct call *call = incident->call;
        enum cause cause = incident->finding ? incident->finding->cause : CAUSE_UNEXPLAINED_FAILURE;
        if (call->api == API_OPENCL && status_says_no_gpu(API_OPENCL, call->status) &&
            (cause == CAUSE_DRIVER_LOAD_FAILED || cause == CAUSE_LIBRARY_SHADOWED || cause == CAUSE_C_RUNTIME_TOO_OLD))
            return true;
    }
    return false;
}

void describe_icd_source(struct finding *finding, const struct process *process, const struct library_load *load)
{
    array_each (folder, &process->surroundings.icd_folders) {
        array_each (file, &folder->files) {
            if (!folder->was_read || !file->library || strcmp(file->library, load->name) != 0)
                continue;
            finding_evidence(finding, "%s names that driver", file->path);
            if (ends_with(load->name, "\r") || ends_with(load->name, " ") || ends_with(load->name, "\t"))
                finding_fix(finding, "remove the blank or carriage return that follows the name in %s", file->path);
            else if (finding->severity == SEVERITY_NOTE)
                finding_fix(finding, "or delete %s, if that driver is not wanted", file->path);
            return;
        }
    }
    const char *variable = variable_has(process, "OCL_ICD_FILENAMES", load->name) ? "OCL_ICD_FILENAMES"
                           : variable_at_failure(process, "OCL_ICD_VENDORS")      ? "OCL_ICD_VENDORS"
                                                                                  : NULL;
    if (variable)
        finding_evidence(finding, "%s=%s leads to that driver", variable, variable_at_failure(process, variable));
}

struct finding *check_icd_loads(const struct attempt *attempt)
{
    const struct process *process = attempt->process;
    struct load_failure best = {0}, failure;
    size_t count = 0;
    array_each (item, &process->loads) {
        const struct library_load *load = *item;
        if (attempt->api != API_OPENCL || !load->error || !loads_icd(process, load))
            continue;
        const struct icd_library *icd = icd_library_named(load->name);
        if (icd && ((attempt->has_platform && !icd->is_for_gpus) || attempt->vendors & icd->vendor))
            continue;
        /* Images register every vendor's driver in case it is there, so one that is there and broken comes first. */
        load_failure_read(&failure, process, load);
        if (!count++ || (best.is_absent && !failure.is_absent))
            best = failure;
    }
    /* A leftover file is no explanation while a GPU's driver did load, and may have its own. */
    if (!count || (best.is_absent && attempt->vendors & (VENDOR_NVIDIA | VENDOR_AMD | VENDOR_INTEL)))
        return NULL;

    struct finding *finding = attempt_finding(attempt, best.cause, best.is_absent ? ABSENCE_PLAIN : ABSENCE_DEFECT);
    load_failure_describe(&best, finding, phrase("the OpenCL driver %s", best.load->name));
    describe_icd_source(finding, process, best.load);
    if (count > 1)
        finding_evidence(finding, "%s did not load either; see `cltrace-report libs`",
                         phrase_count(count - 1, "other driver"));
    return finding;
}

/* Parts without which a driver offers no device. It looks for many others that it can do without. */
static bool is_vital_part(const char *name)
{
    static const char *const parts[] = {"libamd_comgr",
                                        "libhsa-runtime64",
                                        "libigdgmm",
                                        "libigc",
                                        "libigdfcl",
                                        "libpocl-devices-pthread",
                                        "libnvidia-fatbinaryloader"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (same_library_stem(name, parts[i]))
            return true;
    return false;
}

static bool was_supplied(const struct process *process, const struct library_load *failed)
{
    array_each (load, &process->loads)
        if ((*load)->result && (*load)->name && same_library_stem((*load)->name, failed->name))
            return true;
    return false;
}

struct finding *check_driver_parts(const struct attempt *attempt)
{
    const struct process *process = attempt->process;
    array_each (item, &process->loads) {
        const struct library_load *load = *item;
        if (!load->name || !load->error || !load->during || !load->caller || load->position > attempt->call->ended ||
            loads_icd(process, load) || !is_vital_part(load->name) || was_supplied(process, load))
            continue;
        struct load_failure failure;
        load_failure_read(&failure, process, load);
        struct finding *finding = attempt_finding(
            attempt, failure.is_absent ? CAUSE_DRIVER_COMPANION_MISSING : failure.cause, ABSENCE_DEFECT);
        load_failure_describe(&failure, finding,
                              phrase("%s, a part of %s,", file_name_of(load->name), library_label(load->caller)));
        return finding;
    }
    return NULL;
}
