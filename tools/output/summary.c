#include "tools/output/summary.h"

#include "tools/rules/group.h"
#include "tools/rules/phrase.h"
#include "tools/support/terminal.h"

#define MOST_LOSSES 6

struct summary summary_of(const struct model *model)
{
    struct summary summary = {.complete = true};
    array_each (item, &model->processes) {
        const struct process *process = *item;
        summary.complete &= process->complete;
        summary.calls += process->calls;
        summary.builds += process->builds.count;
        summary.launches += process->launches;
        summary.dropped_events += process->dropped_events;
        array_each (build, &process->builds)
            summary.failed_builds += (*build)->outcome == BUILD_FAILED;
    }
    return summary;
}

static void print_loss(FILE *out, size_t *count, const struct process *process, const char *loss)
{
    if (++*count <= MOST_LOSSES)
        terminal_line(out, "the trace of %s is incomplete: %s", phrase_process(process), loss);
}

static void print_bundling(FILE *out, const struct model *model)
{
    uint64_t flags = 0;
    array_each (process, &model->processes)
        flags |= (*process)->bundled.flags;
    if (flags & BUNDLED_REDACTED)
        terminal_line(out, "bundled with --redact: user and host names are stand-ins, and command arguments are gone");
    if (flags & BUNDLED_WITHOUT_SOURCE)
        terminal_line(out, "bundled with --no-source: code is gone, and arguments other than pointers read as zeros");
    if (flags & BUNDLED_WITH_FINDINGS)
        terminal_line(out,
                      "the findings were made by the sender's cltrace, before the bundle left out parts of the trace");
}

void summary_print_losses(FILE *out, const struct model *model)
{
    size_t count = 0;
    process_list unclosed = {0};
    array_each (item, &model->processes) {
        const struct process *process = *item;
        array_each (loss, &process->losses)
            print_loss(out, &count, process, *loss);
        if (process->dropped_events)
            print_loss(
                out, &count, process,
                phrase("%s went to keep it under %s", phrase_count(process->dropped_events, "older event"),
                       process->bundled.flags & BUNDLED_TRIMMED ? "the bundle's size limit" : "CLTRACE_MAX_SIZE"));
        if (process->end == END_RUNNING)
            print_loss(out, &count, process, "the process is still running");
        else if (process->end == END_CUT_OFF && process->losses.count == 0)
            print_loss(out, &count, process, "it is cut off");
        else if (!process->complete && process->losses.count == 0)
            *array_push(&unclosed) = process;
    }
    /* A job's launcher kills every rank when one fails. */
    if (unclosed.count == 1)
        print_loss(out, &count, unclosed.items[0], "the process never closed it; it holds every call up to the end");
    else if (unclosed.count)
        terminal_line(out, "the traces of %s are incomplete: they were never closed, and hold every call up to the end",
                      phrase_group(&unclosed));
    array_free(&unclosed);
    if (count > MOST_LOSSES)
        terminal_line(out, "and %zu more such lines: --json has them all", count - MOST_LOSSES);
    print_bundling(out, model);
}

void summary_print_heading(FILE *out, const struct model *model, const struct process *process)
{
    if (model->processes.count == 1)
        return;
    if (process != model->processes.items[0])
        fputc('\n', out);
    terminal_line(out, "== %s on %s", phrase_process(process), process->host);
}

json_t *summary_json(const struct model *model)
{
    return json_pack("{s:i, s:b}", "schema", JSON_SCHEMA, "complete", summary_of(model).complete);
}
