/* The rules judge each probe as they would any program. What they cannot know is that nobody asked for this API. */
#include "tools/doctor/doctor.h"

#include <unistd.h>

#include "format/api/libraries.h"
#include "format/api/loader_error.h"
#include "tools/rules/copies.h"
#include "tools/rules/phrase.h"
#include "tools/rules/rules.h"
#include "tools/support/text.h"

#define NVIDIA_NODE "/dev/nvidiactl"

static const struct process *process_of(const struct trial *trial)
{
    return trial->model.processes.count ? trial->model.processes.items[0] : NULL;
}

/* Whether the library that the probe asked for last is absent under every name, rather than there and broken. */
static bool found_no_library(const struct trial *trial)
{
    const struct process *process = process_of(trial);
    size_t absent = 0;
    for (size_t index = process ? process->loads.count : 0; index-- > 0;) {
        const struct library_load *load = process->loads.items[index];
        if (!load->caller || !load->caller->is_program)
            continue;
        if (!load->error)
            break;
        struct loader_error error;
        loader_error_read(load->error, &error);
        if (error.problem != LOADER_NO_FILE || !load->name || strcmp(error.file, load->name) != 0)
            return false;
        absent++;
    }
    return absent > 0;
}

/* Any other cause is something that is installed, and wrong. */
static bool says_only_absence(const struct findings *findings)
{
    array_each (item, &findings->list) {
        enum cause cause = (*item)->cause;
        if (cause != CAUSE_KERNEL_DRIVER_NOT_READY && cause != CAUSE_UNEXPLAINED_FAILURE &&
            cause != CAUSE_ICD_NOT_REGISTERED && (*item)->severity != SEVERITY_NOTE)
            return false;
    }
    return true;
}

/* A sandbox may hide the bus. */
static bool has_gpu_for(const struct process *process, enum api api)
{
    enum {
        BUS_ID_AMD = 0x1002,
        BUS_ID_NVIDIA = 0x10de
    };
    array_each (gpu, &process->surroundings.gpus)
        if (gpu->vendor == (api == API_HIP ? BUS_ID_AMD : BUS_ID_NVIDIA))
            return true;
    return node_named(process, api == API_HIP ? "/dev/kfd" : NVIDIA_NODE) != NULL;
}

static bool has_opencl_driver(const struct process *process)
{
    for (const struct icd_library *library = icd_libraries; library->name; library++) {
        const struct library_search *search = search_named(process, library->name);
        for (size_t index = 0; search && index < search->copies.count; index++)
            if (search->copies.items[index].state == COPY_USABLE)
                return true;
    }
    return false;
}

static bool says_unregistered(const struct findings *findings)
{
    array_each (finding, &findings->list)
        if ((*finding)->cause == CAUSE_ICD_NOT_REGISTERED)
            return true;
    return false;
}

static void skip(struct trial *trial, struct findings *findings, const char *title, const char *fix)
{
    findings_free(findings);
    struct finding *finding = finding_add(findings, CAUSE_API_NOT_INSTALLED, SEVERITY_NOTE, NULL, NULL);
    finding_title(finding, "%s", title);
    finding_fix(finding, "%s", fix);
    trial->result = PROBE_SKIPPED;
    step_end(&trial->probe->reply, STEP_SKIPPED, "%s", title);
}

static void skip_if_absent(struct trial *trial, struct findings *findings)
{
    const struct probe *probe = trial->probe;
    enum api api = probe->api;
    if (probe->reply.outcome != STEP_UNAVAILABLE || probe->stage == PROBE_WORKING)
        return;
    if (probe->stage == PROBE_LOADING_COMPILER) {
        if (found_no_library(trial))
            skip(trial, findings, phrase("%s is not installed", api_name(api == API_HIP ? API_HIPRTC : API_NVRTC)),
                 phrase("if it is, add its folder to LD_LIBRARY_PATH, or set %s",
                        api == API_HIP ? "ROCM_PATH" : "CUDA_HOME"));
    } else if (found_no_library(trial)) {
        if (api != API_CUDA || access(NVIDIA_NODE, F_OK) != 0)
            skip(trial, findings, phrase("%s is not installed", api_name(api)),
                 "to use it, install it, or start the container with its GPU option");
    } else if (process_of(trial) && process_of(trial)->calls && says_only_absence(findings)) {
        if (api == API_OPENCL && !(says_unregistered(findings) && has_opencl_driver(process_of(trial))))
            skip(trial, findings, "OpenCL's loader is installed, but no driver offers a device",
                 "to use OpenCL, install the GPU vendor's driver for it, or PoCL for the processor");
        else if (api != API_OPENCL && !has_gpu_for(process_of(trial), api))
            skip(trial, findings,
                 phrase("%s is installed, but this machine has no %s GPU", api_name(api),
                        api == API_HIP ? "AMD" : "NVIDIA"),
                 "on a cluster, run this in a job that has one");
    }
}

/* Most CUDA containers have an OpenCL driver that is not registered, and are none the worse for it. */
static void excuse_unregistered(const struct examination *examination, struct trial *trial, struct findings *findings)
{
    bool has_other_way = false;
    array_each (other, &examination->trials)
        has_other_way |= other->result == PROBE_PASSED || other->is_unregistered;
    if (!has_other_way || trial->probe->stage != PROBE_LISTING_DEVICES || !says_unregistered(findings) ||
        !says_only_absence(findings))
        return;
    array_each (finding, &findings->list)
        (*finding)->severity = SEVERITY_NOTE;
    trial->result = PROBE_SKIPPED;
    step_end(&trial->probe->reply, STEP_SKIPPED, "OpenCL has a driver that is not registered");
}

/* Where another platform answered, no call failed for the rules to explain. */
static void note_unregistered(struct findings *findings)
{
    struct finding *finding = finding_add(findings, CAUSE_ICD_NOT_REGISTERED, SEVERITY_NOTE, NULL, NULL);
    finding_title(finding, "NVIDIA's OpenCL driver is installed, but not registered where the ICD loader looks");
    finding_evidence(finding, "it was registered for its probe alone; other programs do not see its devices");
    finding_fix(finding, "echo " NVIDIA_OPENCL " > /etc/OpenCL/vendors/nvidia.icd, or into the folder that "
                         "OCL_ICD_VENDORS names");
}

static const char *phrase_probe(const struct probe *probe)
{
    return phrase("the %s probe%s%s", api_name(probe->api), *probe->reply.device ? " on " : "", probe->reply.device);
}

/* A probe that did not pass always has an error to its name. */
static void account_for_failure(const struct trial *trial, struct findings *findings)
{
    const struct probe *probe = trial->probe;
    if (trial->result == PROBE_WRONG_RESULT) {
        struct finding *finding = finding_add(findings, CAUSE_WRONG_RESULT, SEVERITY_ERROR, NULL, NULL);
        finding_title(finding, "%s computed a wrong result, though no call failed", phrase_probe(probe));
        finding_evidence(finding, "%s", probe->reply.reason);
        finding_fix(finding, "reinstall or update the driver; if other devices of this model pass, suspect this one");
    } else if (findings_count(findings, SEVERITY_ERROR) == 0) {
        struct finding *finding = finding_add(findings, CAUSE_UNEXPLAINED_FAILURE, SEVERITY_ERROR, NULL, NULL);
        finding_title(finding, "%s failed: %s", phrase_probe(probe), probe->reply.reason);
        finding_fix(finding, "keep its trace with -o FILE; `cltrace-report log FILE` shows the calls that led here");
    }
    array_each (item, &findings->list) {
        enum cause cause = (*item)->cause;
        if (cause == CAUSE_CRASH_IN_CALL && trial->result == PROBE_TIMED_OUT)
            finding_evidence(*item, "%s hung: %s (see --timeout)", phrase_probe(probe), probe->reply.reason);
        if ((cause == CAUSE_CRASH_IN_CALL || cause == CAUSE_UNEXPLAINED_FAILURE) && trial->last_words)
            finding_evidence(*item, "the probe's last line of output: %s", trial->last_words);
    }
}

static void judge_trial(struct examination *examination, struct trial *trial)
{
    struct findings findings = {0};
    /* A process that could not be killed still holds its trace. */
    char **traces = trial->parts.finished.count ? trial->parts.finished.items : trial->parts.live.items;
    model_read(&trial->model, traces, trial->parts.finished.count ?: trial->parts.live.count, NULL);
    rules_run(&trial->model, &findings);
    skip_if_absent(trial, &findings);
    excuse_unregistered(examination, trial, &findings);
    if (trial->is_unregistered && !says_unregistered(&examination->findings))
        note_unregistered(&findings);
    if (trial->result != PROBE_PASSED && trial->result != PROBE_SKIPPED)
        account_for_failure(trial, &findings);

    array_each (finding, &findings.list)
        *array_push(&examination->findings.list) = *finding;
    array_free(&findings.list);
    if (trial->result != PROBE_SKIPPED)
        array_each (process, &trial->model.processes)
            *array_push(&examination->model.processes) = *process;
}

void doctor_judge(struct examination *examination)
{
    array_each (trial, &examination->trials)
        judge_trial(examination, trial);
    findings_settle(&examination->findings);
}
