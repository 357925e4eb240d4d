/* The verdict for a terminal. */
#include "tools/output/verdict.h"

#include "tools/output/summary.h"
#include "tools/rules/phrase.h"
#include "tools/support/terminal.h"
#include "tools/support/text.h"

/* So that the verdict fits one screen. The JSON has everything. */
#define MOST_IN_FULL 3
#define MOST_AS_TITLES 5
#define MOST_PROCESSES 3
#define MOST_ENDINGS 4
#define MOST_DEVICES 2

static bool wants_colour(FILE *out)
{
    const char *refusal = getenv("NO_COLOR");
    return terminal_takes_escapes(out) && !(refusal && *refusal);
}

static void print_label(FILE *out, const char *colour, const char *label)
{
    if (wants_colour(out))
        fprintf(out, "\033[1;%sm%s\033[0m ", colour, label);
    else
        fprintf(out, "%s ", label);
}

static void print_title(FILE *out, const struct finding *finding)
{
    static const char *const colours[] = {[SEVERITY_ERROR] = "31", [SEVERITY_WARNING] = "33", [SEVERITY_NOTE] = "36"};
    print_label(out, colours[finding->severity],
                phrase("%s[%s]:", severity_name(finding->severity), cause_id(finding->cause)));
    terminal_line(out, "%s", finding->title);
}

void finding_print_evidence(FILE *out, const struct finding *finding, bool names_process)
{
    array_each (line, &finding->evidence)
        terminal_line(out, "  %s", *line);
    if (names_process && finding->processes.count)
        terminal_line(out, "  in %s, %s", phrase_group(&finding->processes), phrase_hosts(&finding->processes));
    if (finding->repeats && finding->repeats >= finding->processes.count)
        terminal_line(out, "  the same happened %s", phrase_count(finding->repeats, "more time"));
}

static void print_finding(FILE *out, const struct finding *finding, bool names_process)
{
    print_title(out, finding);
    finding_print_evidence(out, finding, names_process);
    if (finding->fix) {
        fputs("  ", out);
        print_label(out, "32", "fix:");
        terminal_line(out, "%s", finding->fix);
    }
    fputc('\n', out);
}

static void print_findings(FILE *out, const struct findings *findings, bool names_process)
{
    size_t count = findings->list.count, shown = 0;
    for (; shown < count && shown < MOST_IN_FULL; shown++)
        print_finding(out, findings->list.items[shown], names_process);
    if (shown == count)
        return;
    for (; shown < count && shown < MOST_IN_FULL + MOST_AS_TITLES; shown++)
        print_title(out, findings->list.items[shown]);
    terminal_line(out, "--json has all %zu findings in full", count);
    fputc('\n', out);
}

void findings_print(FILE *out, const struct findings *findings)
{
    print_findings(out, findings, false);
}

static void print_devices(FILE *out, const struct process *process)
{
    size_t count = process->devices.count;
    for (size_t index = 0; index < count && index < MOST_DEVICES; index++) {
        const struct device *device = process->devices.items[index];
        unsigned version = device->api == API_CUDA ? process->driver_version[API_CUDA] : 0;
        const char *driver = device->driver_version ? phrase(", driver %s", device->driver_version)
                             : version              ? phrase(", driver for CUDA %s", phrase_cuda_version(version))
                                                    : "";
        const char *rest =
            index + 1 == MOST_DEVICES && count > MOST_DEVICES ? phrase("; and %zu more", count - MOST_DEVICES) : "";
        terminal_line(out, "  %s device: %s%s%s", api_name(device->api), phrase_device(device), driver, rest);
    }
}

static bool ended_alike(const struct process *one, const struct process *other)
{
    return one->end == other->end && one->end_value == other->end_value;
}

/* A line for each way in which processes ended, that of the first finding's process first. */
static void print_endings(FILE *out, const struct model *model, const struct findings *findings)
{
    process_list rest = {0}, alike = {0};
    array_each (process, &model->processes)
        *array_push(&rest) = *process;
    const struct process *leader = findings->list.count ? findings->list.items[0]->process : NULL;
    for (size_t lines = 0; rest.count && lines < MOST_ENDINGS; lines++, leader = NULL) {
        leader = leader ? leader : rest.items[0];
        size_t kept = alike.count = 0;
        array_each (process, &rest) {
            if (ended_alike(*process, leader))
                *array_push(&alike) = *process;
            else
                rest.items[kept++] = *process;
        }
        rest.count = kept;
        const char *ending = phrase_ending(leader);
        if (alike.count > 1)
            ending = leader->end == END_RUNNING ? "are still running" : phrase("each %s", ending);
        terminal_line(out, "%s %s", phrase_group(&alike), ending);
    }
    if (rest.count)
        terminal_line(out, "and %s", phrase_count(rest.count, "more process"));
    array_free(&rest);
    array_free(&alike);
}

static void print_processes(FILE *out, const struct model *model)
{
    size_t count = model->processes.count;
    for (size_t index = 0; index < count; index++) {
        const struct process *process = model->processes.items[index];
        terminal_line(out, "%s %s%s", phrase_process(process), phrase_ending(process),
                      process->container ? phrase(", in %s", process->container) : "");
        if (count == 1)
            print_devices(out, process);
    }
}

const char *verdict_conclusion(const struct findings *findings)
{
    size_t errors = findings_count(findings, SEVERITY_ERROR), warnings = findings_count(findings, SEVERITY_WARNING);
    if (errors && warnings)
        return phrase("%s and %s", phrase_count(errors, "error"), phrase_count(warnings, "warning"));
    if (errors || warnings)
        return phrase_count(errors + warnings, errors ? "error" : "warning");
    return "no problem found";
}

static bool any_ended_badly(const struct model *model)
{
    array_each (item, &model->processes) {
        enum process_end end = (*item)->end;
        if (end == END_UNKNOWN || end == END_SIGNALLED || (end == END_EXITED && (*item)->end_value != 0))
            return true;
    }
    return false;
}

void verdict_print(FILE *out, const struct model *model, const struct findings *findings)
{
    print_findings(out, findings, model->processes.count > 1);
    verdict_print_totals(out, model, findings);
}

void verdict_print_totals(FILE *out, const struct model *model, const struct findings *findings)
{
    if (model->processes.count > MOST_PROCESSES)
        print_endings(out, model, findings);
    else
        print_processes(out, model);
    summary_print_losses(out, model);

    struct summary summary = summary_of(model);
    terminal_line(out, "%s in %s, %s%s and %s", verdict_conclusion(findings), phrase_count(summary.calls, "call"),
                  phrase_count(summary.builds, "build"),
                  summary.failed_builds ? phrase(" (%llu failed)", (unsigned long long)summary.failed_builds) : "",
                  phrase_count(summary.launches, "launch"));
    if (findings_count(findings, SEVERITY_ERROR) == 0 && any_ended_badly(model))
        terminal_line(out, "no GPU call explains how the program ended; `cltrace-report log` shows what it did last");
}

enum exit_status verdict_exit_status(const struct findings *findings)
{
    return findings_count(findings, SEVERITY_ERROR) ? EXIT_FINDINGS : EXIT_CLEAN;
}
