#include "tools/rules/job.h"

#include <signal.h>

#include "tools/rules/phrase.h"
#include "tools/rules/recovery.h"

/* One machine's parent and children, or two ranks that ran at the same time. */
static bool share_a_job(const struct process *one, const struct process *other)
{
    const char *job = process_variable(one, "SLURM_JOB_ID"), *other_job = process_variable(other, "SLURM_JOB_ID");
    if (one == other || (job && other_job && strcmp(job, other_job) != 0))
        return false;
    if (process_rank(one) >= 0 && process_rank(other) >= 0)
        return process_rank(one) != process_rank(other);
    return strcmp(one->host, other->host) == 0 &&
           (one->parent_pid == other->pid || other->parent_pid == one->pid ||
            (one->forked && other->forked && one->parent_pid == other->parent_pid));
}

/* Without the launcher a trace cannot tell a kill from a crash. */
static bool may_have_been_killed(const struct process *process)
{
    int signal = process->end_value;
    return process->end == END_UNKNOWN || (process->end == END_SIGNALLED && (signal == SIGTERM || signal == SIGKILL ||
                                                                             signal == SIGINT || signal == SIGHUP));
}

void job_excuse_the_killed(struct findings *findings)
{
    const struct finding *first = NULL;
    array_each (item, &findings->list) {
        const struct finding *finding = *item;
        bool ended_badly = finding->process && (process_failed(finding->process) || process_died(finding->process));
        if (ended_badly && finding->severity == SEVERITY_ERROR && finding->cause != CAUSE_CRASH_IN_CALL &&
            (!first || finding_wall_time(finding) < finding_wall_time(first)))
            first = finding;
    }
    if (!first)
        return;
    array_each (item, &findings->list) {
        struct finding *finding = *item;
        if (finding->cause != CAUSE_CRASH_IN_CALL || finding->severity != SEVERITY_ERROR || !finding->process ||
            !may_have_been_killed(finding->process) || !share_a_job(finding->process, first->process))
            continue;
        const struct process *failed = first->process;
        finding->severity = SEVERITY_NOTE;
        finding_evidence(finding, "it was probably ended with the rest of the job when %s failed",
                         phrase_group(&(process_list){&failed, 1, 1}));
        free(finding->fix);
        finding->fix = NULL;
    }
}
