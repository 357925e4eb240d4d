#include "tools/rules/evidence.h"

#include <errno.h>

#include "tools/support/text.h"

#define MOST_LOG_LINES 4
#define MOST_MESSAGES 2
#define BLANKS " \t\r\n"

static bool is_blank(const char *text)
{
    return !text || !text[strspn(text, BLANKS)];
}

const char *build_log_text(const struct build *build)
{
    const char *found = "";
    if (!build)
        return found;
    array_each (log, &build->logs) {
        const char *text = (const char *)blob_bytes(log->text).data;
        if (!is_blank(text) && log->failed)
            return text;
        if (!is_blank(text) && !*found)
            found = text;
    }
    return found;
}

void evidence_call(struct finding *finding, const struct incident *incident)
{
    const struct call *call = incident->call;
    const struct build *build = incident->build;
    bool is_the_build = build && build->call.began == call->began;
    bool should_have_log = is_the_build && call->returned && call->api == API_OPENCL && build->kind != BUILD_CREATE;
    const char *outcome = phrase_outcome(call);
    if (is_the_build && build->start_error)
        outcome = phrase("%s could not be started: %s", call->name, strerror(build->start_error));
    else if (call->returned && !call->failed)
        outcome = phrase("%s returned success, but the build failed", call->name);

    finding_evidence(finding, "%s%s%s (%s)", outcome,
                     should_have_log && !*build_log_text(build) ? " and an empty log" : "",
                     !is_the_build && incident->symbol ? phrase(" for %.120s", phrase_symbol(incident->symbol)) : "",
                     phrase_place(is_the_build ? build : NULL, call));
    if (build && incident->fails_build && !is_the_build)
        finding_evidence(finding, "%s had accepted the code (%s): it is only examined when first used",
                         build->call.name, phrase_place(build, &build->call));
}

void evidence_driver_words(struct finding *finding, const struct process *process, const struct call *call)
{
    size_t count = 0;
    array_each (message, &process->messages)
        if (happened_during(call, message->position) && message->thread == call->thread && ++count <= MOST_MESSAGES)
            finding_evidence(finding, "the driver said: %.*s", (int)strcspn(message->text, "\n"), message->text);
}

void evidence_log(struct finding *finding, const struct build *build)
{
    struct bytes rest = bytes_of(build_log_text(build)), line;
    size_t count = 0;
    while (next_line(&rest, &line)) {
        const char *text = phrase_of(string_copy(line));
        if (!is_blank(text) && ++count <= MOST_LOG_LINES)
            finding_evidence(finding, "log: %s", text);
    }
    if (count > MOST_LOG_LINES)
        finding_evidence(finding, "log: and %s; see `cltrace-report builds`",
                         phrase_count(count - MOST_LOG_LINES, "more line"));
}

void evidence_options(struct finding *finding, const struct build *build)
{
    if (*phrase_options(build))
        finding_evidence(finding, "%s: %s", build->kind == BUILD_CHILD ? "command" : "options", phrase_options(build));
}

void evidence_file_failures(struct finding *finding, const struct process *process, const struct call *call)
{
    size_t count = 0;
    array_each (failure, &process->file_failures) {
        /* Searches and caches look for absent files all the time, and make folders that exist. */
        bool is_routine = failure->error == EEXIST || (failure->error == ENOENT && !strcmp(failure->operation, "open"));
        if (!is_routine && happened_during(call, failure->position) && ++count <= MOST_MESSAGES)
            finding_evidence(finding, "during that call, it could not %s %s: %s", failure->operation, failure->path,
                             strerror(failure->error));
    }
}
