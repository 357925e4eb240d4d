#include "tools/rules/capture_advice.h"

#include <inttypes.h>

#include "format/trace/capture.h"
#include "tools/support/text.h"

enum {
    LONGEST_EXACT_NAME = 100,
    KEPT_START = 60,
    KEPT_END = 30,
    LONGEST_COMMAND = 160,
    SHOWN_REASONS = 5,
};

static const char *shell_word(const char *word)
{
    static const char plain[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_+-=:,./@%";
    if (*word && !word[strspn(word, plain)])
        return word;
    struct text quoted = {0};
    text_add(&quoted, "'");
    for (; *word; word++)
        text_add(&quoted, *word == '\'' ? "'\\''" : "%c", *word);
    text_add(&quoted, "'");
    return phrase_of(text_take(&quoted));
}

/* The middle of a long name is left to a wildcard, which at worst captures a few of its relatives too. */
static const char *pattern_for(const struct launch *launch)
{
    const char *name = launch->kernel->name;
    size_t length = strlen(name);
    struct text pattern = {0};
    for (size_t index = 0; index < length; index++) {
        if (length <= LONGEST_EXACT_NAME || index < KEPT_START || index >= length - KEPT_END)
            text_add(&pattern, "%s%c", strchr("*?[\\", name[index]) ? "\\" : "", name[index]);
        else if (index == KEPT_START)
            text_add(&pattern, "*");
    }
    text_add(&pattern, ":%" PRIu64, launch->ordinal);
    return shell_word(phrase_of(text_take(&pattern)));
}

static const char *command_of(const struct process *process)
{
    struct text command = {0};
    array_each (word, &process->command) {
        text_separate(&command, " ");
        text_add(&command, "%s", shell_word(*word));
    }
    size_t length = command.characters.count;
    const char *words = phrase_of(text_take(&command));
    return length && length <= LONGEST_COMMAND ? words : "YOUR_COMMAND";
}

void suggest_capture(struct finding *finding, const struct process *process, const struct launch *launch)
{
    if (capture_of(process, launch)) {
        finding_fix(finding, "the trace holds its inputs: `cltrace-report replay --launch %" PRIu64 " %s`",
                    launch->number, shell_word(process->file));
        return;
    }
    if (!launch->ordinal || !launch->kernel->build)
        return;
    /* Past a gap in the trace, the model's count of launches is not the shim's. */
    if (process->dropped_events)
        finding_fix(finding, "to keep its inputs for replay, record with a CLTRACE_MAX_SIZE that drops no launch, and "
                             "this will give the command");
    else
        finding_fix(finding, "to keep its inputs for replay: `CLTRACE_CAPTURE=%s cltrace %s`", pattern_for(launch),
                    command_of(process));
}

struct omission {
    const char *reason;
    const struct kernel *first;
    bool is_of_outputs, has_other_kernels;
    uint64_t count;
};

struct omissions {
    ARRAY(struct omission) list;
    uint64_t launches, outputs;
};

static void omit(struct omissions *omissions, struct omission added)
{
    *(added.is_of_outputs ? &omissions->outputs : &omissions->launches) += added.count;
    array_each (known, &omissions->list) {
        if (known->is_of_outputs == added.is_of_outputs && strcmp(known->reason, added.reason) == 0) {
            known->count += added.count;
            known->has_other_kernels |= known->first != added.first;
            return;
        }
    }
    if (omissions->list.count < SHOWN_REASONS)
        *array_push(&omissions->list) = added;
}

static void note_unused_choice(const struct inquiry *inquiry)
{
    const struct process *process = inquiry->process;
    const char *choice = process_variable(process, "CLTRACE_CAPTURE");
    if (!choice || !process->capture_glob || !process->launches || process->captures.count)
        return;
    struct finding *finding = finding_add(inquiry->findings, CAUSE_CAPTURE_INCOMPLETE, SEVERITY_NOTE, process, NULL);
    finding_title(finding, "CLTRACE_CAPTURE=%.200s chose none of the %s", choice,
                  phrase_count(process->launches, "launch"));
    array_each (kernel, &process->kernels)
        if ((*kernel)->launches && finding->evidence.count < SHOWN_REASONS)
            finding_evidence(finding, "%s of %.200s", phrase_count((*kernel)->launches, "launch"), (*kernel)->name);
    finding_fix(finding, "give a kernel's name, and count its launches from 1");
}

void note_capture_misses(const struct inquiry *inquiry)
{
    const struct process *process = inquiry->process;
    struct omissions omissions = {0};
    array_each (miss, &process->capture_misses)
        omit(&omissions, (struct omission){(*miss)->reason, (*miss)->kernel, .count = (*miss)->count});
    array_each (kernel, &process->kernels)
        if (process->capture_glob && (*kernel)->graph_launches &&
            capture_glob_fits(process->capture_glob, (*kernel)->name))
            omit(&omissions, (struct omission){"launches by a graph cannot be captured", *kernel,
                                               .count = (*kernel)->graph_launches});
    array_each (capture, &process->captures)
        if ((*capture)->remark)
            omit(&omissions, (struct omission){(*capture)->remark, (*capture)->launch->kernel, true, .count = 1});
    if (!omissions.list.count) {
        note_unused_choice(inquiry);
        return;
    }

    struct finding *finding = finding_add(inquiry->findings, CAUSE_CAPTURE_INCOMPLETE, SEVERITY_NOTE, process, NULL);
    if (omissions.launches)
        finding_title(finding, "%s that CLTRACE_CAPTURE asked for could not be captured (%zu could)",
                      phrase_count(omissions.launches, "launch"), process->captures.count);
    else
        finding_title(finding, "the outputs of %s are not in the trace",
                      phrase_count(omissions.outputs, "captured launch"));
    bool needs_room = false;
    array_each (omission, &omissions.list) {
        finding_evidence(finding, "%s%s of %.120s%s: %s", omission->is_of_outputs ? "the outputs of " : "",
                         phrase_count(omission->count, "launch"), phrase_symbol(omission->first->name),
                         omission->has_other_kernels ? " and other kernels" : "", omission->reason);
        needs_room |= strstr(omission->reason, "CLTRACE_CAPTURE_SIZE") != NULL;
    }
    if (needs_room)
        finding_fix(finding, "raise CLTRACE_CAPTURE_SIZE, or choose fewer launches, as in CLTRACE_CAPTURE='name:1'");
    array_free(&omissions.list);
}
