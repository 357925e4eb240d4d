/* Offers each incident to the rules, folds consequences and repeats into their cause, and weighs what is left. */
#include "tools/rules/rules.h"
#include "tools/rules/carried.h"

#include <cuda.h>

#include "base/map.h"
#include "tools/rules/capture_advice.h"
#include "tools/rules/job.h"
#include "tools/rules/linker.h"
#include "tools/rules/missing_handle.h"
#include "tools/rules/offload.h"
#include "tools/rules/recovery.h"
#include "tools/support/text.h"

/* The narrower its evidence, the earlier a rule comes. */
static rule *const rules[] = {
    explain_offload_refusal, explain_context,      explain_no_gpu,      explain_hip_symbol,   explain_bad_pointer,
    explain_misuse,          explain_launch_limit, explain_argument,    explain_kernel_fault, explain_shortage,
    explain_damaged_binary,  explain_architecture, explain_toolchain,   explain_companion,    explain_rejected_binary,
    explain_build_option,    explain_cache,        explain_build_input, explain_build_error,  explain_kernel_name,
    explain_global,
};

/* The incidents that have a finding of their own, by what a later incident may share with them. */
struct roots {
    struct map by_build, by_parent, by_title;
    struct incident *fault, *global; /* the latest of each */
    struct incident *fatal;          /* the latest that is an error, and that nothing replaced */
};

/* The incident that this one follows from for certain. */
static struct incident *find_root(const struct roots *roots, const struct incident *incident)
{
    /* A fault is sticky: every call reports it until the context is made anew. */
    if (roots->fault && incident->call->repeats_fault)
        return roots->fault;
    struct incident *root = map_get(&roots->by_parent, incident->call->number);
    if (root || !incident->build)
        return root;
    root = map_get(&roots->by_build, incident->build->number);
    array_each (part, &incident->build->parts)
        root = root ? root : map_get(&roots->by_build, (*part)->number);
    return root;
}

/* With no cause of its own, a failure after the fatal one is taken for the program stumbling on. */
static struct incident *find_likely_root(const struct inquiry *inquiry, const struct roots *roots,
                                         const struct incident *incident)
{
    const struct call *call = incident->call;
    /* PoCL aborts when its linker fails. */
    if (!call->returned && roots->fatal && roots->fatal->build && roots->fatal->build->is_part_of_driver)
        return roots->fatal;
    if (!call->returned)
        return incident->launch && !launches_real_kernel(incident->launch) ? roots->fatal : NULL;
    bool is_bad_copy = call->api != API_OPENCL && STATUS_IS(call, CUDA_ERROR_INVALID_VALUE) &&
                       (call->action == ACTION_COPY_TO_DEVICE || call->action == ACTION_COPY_TO_HOST);
    if (!roots->fatal && roots->global && is_bad_copy && aftermath_of(inquiry, roots->global) != AFTERMATH_LAUNCHED)
        return roots->global;
    return roots->fatal;
}

static void fold(const struct inquiry *inquiry, struct incident *root, struct incident *incident)
{
    incident->finding = root->finding;
    incident->is_consequence = true;
    /* A program that went on to use what had failed did not recover from it after all. */
    if (weight_of(incident->call->action) == WEIGHT_WORK && aftermath_of(inquiry, incident) == AFTERMATH_STOPPED) {
        root->finding->severity = SEVERITY_ERROR;
        root->last_position = UINT64_MAX;
    }
}

/* A launch that was lost in this way is suspicious even if other kernels ran afterwards. */
static void fold_use_of_missing(const struct inquiry *inquiry, struct roots *roots, struct incident *origin,
                                struct incident *use)
{
    if (origin->finding->severity == SEVERITY_NOTE && use->call->action == ACTION_LAUNCH)
        origin->finding->severity = SEVERITY_WARNING;
    fold(inquiry, origin, use);
    if (!roots->fatal && origin->last_position == UINT64_MAX)
        roots->fatal = origin;
}

/* The first time has the best evidence, and the last says whether the program recovered. */
static void fold_repeat(const struct inquiry *inquiry, struct incident *first, struct incident *repeat)
{
    first->finding->repeats += 1 + repeat->finding->repeats;
    first->finding->severity = repeat->finding->severity;
    first->last_position = repeat->last_position;
    first->later_succeeded = repeat->later_succeeded;
    findings_drop_last(inquiry->findings);
    repeat->finding = NULL;
}

static void remember(const struct inquiry *inquiry, struct roots *roots, struct incident *incident)
{
    const struct finding *finding = incident->finding;
    uint64_t key = hash_pair(finding->cause, hash_bytes(finding->title, strlen(finding->title)));
    struct incident *root = map_get(&roots->by_title, key);
    if (root)
        fold_repeat(inquiry, root, incident);
    else
        map_put(&roots->by_title, key, root = incident);

    if (incident->fails_build)
        map_put(&roots->by_build, incident->build->number, root);
    if (incident->call->parent && incident->call->api != API_OPENCL)
        map_put(&roots->by_parent, incident->call->parent, root);
    if (incident->call->reports_fault)
        roots->fault = root;
    if (root->finding->cause == CAUSE_DEVICE_GLOBAL_MISSING)
        roots->global = root;
    if (root->finding->severity == SEVERITY_ERROR && aftermath_of(inquiry, root) == AFTERMATH_STOPPED)
        roots->fatal = root;
}

static void examine(const struct inquiry *inquiry, struct roots *roots, struct incident *incident)
{
    struct incident *root = find_root(roots, incident);
    for (size_t index = 0; index < COUNT_OF(rules) && !root && !incident->finding; index++)
        incident->finding = rules[index](inquiry, incident);

    struct incident *origin = root || incident->finding ? NULL : missing_handle_origin(inquiry, incident);
    if (origin) {
        fold_use_of_missing(inquiry, roots, origin, incident);
        return;
    }
    if (!root && !incident->finding)
        root = find_likely_root(inquiry, roots, incident);
    if (root) {
        fold(inquiry, root, incident);
        return;
    }
    if (!incident->finding)
        incident->finding = (incident->call->returned ? report_unexplained : explain_crash)(inquiry, incident);
    if (incident->finding)
        remember(inquiry, roots, incident);
}

struct consequences {
    struct finding *finding;
    const struct call *first, *crash;
    uint64_t count;
};

static void mention_consequences(const struct inquiry *inquiry)
{
    struct map by_finding = {0};
    array_each (incident, &inquiry->incidents) {
        if (!incident->is_consequence || weight_of(incident->call->action) < WEIGHT_WORK)
            continue;
        struct consequences *consequences = map_get(&by_finding, (uintptr_t)incident->finding);
        if (!consequences) {
            consequences = allocate_zeroed(sizeof *consequences);
            *consequences = (struct consequences){incident->finding, .first = incident->call};
            map_put(&by_finding, (uintptr_t)incident->finding, consequences);
        }
        if (incident->call->returned)
            consequences->count += incident->count;
        else
            consequences->crash = incident->call;
    }
    map_each (entry, &by_finding) {
        struct consequences *consequences = entry->value;
        struct finding *finding = consequences->finding;
        uint64_t count = consequences->count;
        if (count)
            finding_evidence(finding, "after that, %s%s", phrase_outcome(consequences->first),
                             count > 1 ? phrase(", and %s failed", phrase_count(count - 1, "more call")) : "");
        if (consequences->crash)
            finding_evidence(finding, "then the process %s inside %s", phrase_ending(inquiry->process),
                             consequences->crash->name);
        free(consequences);
    }
    map_free(&by_finding);
}

static bool may_be_a_probe(enum cause cause)
{
    return cause == CAUSE_BUILD_ERROR || cause == CAUSE_BUILD_INPUT_MISSING || cause == CAUSE_BUILD_OPTION_INVALID;
}

/* Once it is known what stopped the program, what it outlived is no longer the explanation. */
static void demote_outlived(const struct inquiry *inquiry, const struct incident *fatal)
{
    bool ended_badly = process_failed(inquiry->process) || process_died(inquiry->process);
    array_each (incident, &inquiry->incidents) {
        if (!incident->finding || incident->is_consequence || incident == fatal || incident->call->reports_fault)
            continue;
        if (aftermath_of(inquiry, incident) != AFTERMATH_STOPPED)
            incident->finding->severity = SEVERITY_NOTE;
        else if (ended_badly && incident->fails_build && fatal->fails_build && incident->call->returned &&
                 may_be_a_probe(incident->finding->cause) && incident->last_position < fatal->call->began)
            incident->finding->severity = SEVERITY_WARNING;
    }
}

static void mention_recoveries(const struct inquiry *inquiry)
{
    array_each (incident, &inquiry->incidents) {
        if (!incident->finding || incident->is_consequence || incident->finding->severity == SEVERITY_ERROR)
            continue;
        enum aftermath aftermath = aftermath_of(inquiry, incident);
        if (aftermath != AFTERMATH_STOPPED)
            finding_evidence(incident->finding, "the program carried on%s",
                             aftermath == AFTERMATH_LAUNCHED ? " and launched kernels" : "");
    }
}

static void examine_process(const struct model *model, const struct process *process, struct findings *findings)
{
    struct inquiry inquiry;
    struct roots roots = {0};
    inquiry_begin(&inquiry, model, process, findings);
    array_each (incident, &inquiry.incidents)
        examine(&inquiry, &roots, incident);

    mention_consequences(&inquiry);
    if (roots.fatal)
        demote_outlived(&inquiry, roots.fatal);
    mention_recoveries(&inquiry);
    note_unmappable_cache(&inquiry);
    note_absent_linker(&inquiry);
    if (!roots.fault) {
        note_bad_pointers(&inquiry);
        note_in_flight(&inquiry);
    }
    note_misuses(&inquiry);
    note_offload_fallbacks(&inquiry);
    note_duplicate_runtimes(&inquiry);
    note_unreachable_gpus(&inquiry);
    note_running_calls(&inquiry);
    note_capture_misses(&inquiry);

    map_free(&roots.by_build);
    map_free(&roots.by_parent);
    map_free(&roots.by_title);
    inquiry_end(&inquiry);
}

void rules_run(const struct model *model, struct findings *findings)
{
    array_each (process, &model->processes)
        examine_process(model, *process, findings);
    job_excuse_the_killed(findings);
    findings_settle(findings);
    job_contrast(model, findings);
    findings_take_carried(model, findings);
}
