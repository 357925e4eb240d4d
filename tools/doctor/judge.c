/* The rules judge each probe as they would any program. What they cannot know is that nobody asked for this API. */
#include "tools/doctor/doctor.h"

#include "tools/doctor/hardware.h"
#include "tools/rules/phrase.h"
#include "tools/rules/rules.h"
#include "tools/support/text.h"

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
        if (!starts_with(load->error, phrase("%s: cannot open shared object file: No such file", load->name)))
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

static void skip(struct trial *trial, struct findings *findings, const char *title, const char *fix)
{
    /* That finding says which folder was read, and whether a driver only lacks its .icd file. */
    if (findings->list.count == 1 && findings->list.items[0]->cause == CAUSE_ICD_NOT_REGISTERED)
        findings->list.items[0]->severity = SEVERITY_NOTE;
    else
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
        if (api != API_CUDA || !hardware_has_nvidia_node())
            skip(trial, findings, phrase("%s is not installed", api_name(api)),
                 "to use it, install it, or start the container with its GPU option");
    } else if (process_of(trial) && process_of(trial)->calls && says_only_absence(findings)) {
        if (api == API_OPENCL)
            skip(trial, findings, "OpenCL's loader is installed, but no driver offers a device",
                 "to use OpenCL, install the GPU vendor's driver for it, or PoCL for the processor");
        else if (!hardware_is_present(api))
            skip(trial, findings,
                 phrase("%s is installed, but this machine has no %s GPU", api_name(api),
                        api == API_HIP ? "AMD" : "NVIDIA"),
                 "on a cluster, run this in a job that has one");
    }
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
