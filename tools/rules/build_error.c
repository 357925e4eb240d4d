/* build-error: the compiler rejected the code, and its log says why. */
#include <CL/cl.h>
#include <cuda.h>
#include <stdio.h>

#include "tools/rules/build_sources.h"
#include "tools/rules/evidence.h"
#include "tools/rules/recovery.h"
#include "tools/support/terminal.h"
#include "tools/support/text.h"

#define EXCERPT_WIDTH 110
#define MOST_FURTHER_ERRORS 2

/* NVRTC and hiprtc agree on the first. */
#define RUNTIME_COMPILER_ERROR_COMPILATION 6
#define HIPRTC_ERROR_LINKING 100

/* Blanks as wide as `text` will be on a terminal. */
static const char *blanks_under(struct bytes text)
{
    char *shown = NULL;
    size_t size = 0, width = 0;
    FILE *stream = open_memstream(&shown, &size);
    if (!stream)
        return "";
    terminal_write(stream, text);
    fclose(stream);
    for (size_t index = 0; index < size; index++)
        if ((shown[index] & 0xc0) != 0x80)
            shown[width++] = shown[index] == '\t' ? '\t' : ' ';
    shown[width] = '\0';
    return phrase_of(shown);
}

static void show_line(struct finding *finding, unsigned number, const struct source_line *line)
{
    struct bytes text = line->text;
    size_t column = line->column <= text.size + 1 ? line->column : 0;
    size_t start = text.size > EXCERPT_WIDTH && column > EXCERPT_WIDTH / 2 ? column - EXCERPT_WIDTH / 2 : 0;
    size_t size = text.size - start > EXCERPT_WIDTH ? EXCERPT_WIDTH : text.size - start;
    const char *gutter = phrase("%5u", number);
    finding_evidence(finding, "%s | %s%.*s%s", gutter, start ? "..." : "", (int)size, text.data + start,
                     start + size < text.size ? "..." : "");
    if (column)
        finding_evidence(finding, "%*s | %s%s^", (int)strlen(gutter), "", start ? "   " : "",
                         blanks_under((struct bytes){text.data + start, column - 1 - start}));
}

/* A driver's temporary file means nothing to the reader, and differs from run to run. */
static const char *place_of(const struct diagnostic *diagnostic, const struct source_line *line)
{
    /* NVRTC compiles name expressions as a file of their own. */
    if (bytes_equal(diagnostic->file, bytes_of("__nv_name_map")))
        return "a name expression";
    if (line && !line->is_renamed && line->source->name && *line->source->name)
        return phrase("%s:%u", line->source->name, diagnostic->line);
    if ((line && line->is_renamed) || !is_made_up_name(diagnostic->file))
        return phrase("%s:%u", phrase_of(string_copy(diagnostic->file)), diagnostic->line);
    return phrase("line %u of the %s", diagnostic->line, diagnostic->is_about_ptx ? "PTX" : "source");
}

static void list_further_errors(struct finding *finding, struct bytes log, const struct diagnostic *first)
{
    struct diagnostic next, previous = *first;
    size_t count = 0;
    for (; diagnostic_next(&log, &next); previous = next) {
        bool is_same_line = next.line == previous.line && bytes_equal(next.file, previous.file);
        if (!is_same_line && ++count <= MOST_FURTHER_ERRORS)
            finding_evidence(finding, "also %s: %s", place_of(&next, NULL), phrase_of(string_copy(next.message)));
    }
    if (count > MOST_FURTHER_ERRORS)
        finding_evidence(finding, "and errors on %s", phrase_count(count - MOST_FURTHER_ERRORS, "more line"));
}

static void describe_diagnostic(struct finding *finding, const struct inquiry *inquiry, const struct build *build,
                                const struct diagnostic *diagnostic)
{
    struct build_sources sources = {0};
    struct source_line line;
    build_sources_gather(inquiry->process, build, diagnostic->is_about_ptx, &sources);
    bool is_found = source_line_find(sources.texts.items, sources.texts.count, diagnostic, &line);
    const char *place = place_of(diagnostic, is_found ? &line : NULL);
    const char *message = phrase_of(string_copy(diagnostic->message));

    finding_title(finding, "%s: %s", place, message);
    if (is_found)
        show_line(finding, diagnostic->line, &line);
    else
        evidence_log(finding, build);
    if (is_found && line.number != diagnostic->line)
        finding_evidence(finding, "that is line %u of the text that the compiler was given, before #line", line.number);

    if (is_found && line.follows_byte_order_mark && strstr(message, "unrecognized token"))
        finding_fix(finding, "remove the byte order mark before %s: this compiler does not accept one", place);
    else
        finding_fix(finding, "correct %s", place);
    build_sources_free(&sources);
}

void evidence_source_line(struct finding *finding, const struct inquiry *inquiry, const struct build *build,
                          const struct diagnostic *diagnostic)
{
    struct build_sources sources = {0};
    struct source_line line;
    build_sources_gather(inquiry->process, build, diagnostic->is_about_ptx, &sources);
    bool is_found = source_line_find(sources.texts.items, sources.texts.count, diagnostic, &line);
    finding_evidence(finding, "it is wanted at %s", place_of(diagnostic, is_found ? &line : NULL));
    if (is_found)
        show_line(finding, diagnostic->line, &line);
    build_sources_free(&sources);
}

/* Whether the status blames what the compiler was given, as opposed to the handles or the machine. */
static bool blames_code(const struct call *call)
{
    switch (call->api) {
    case API_OPENCL:
        return !call->failed ||
               STATUS_IS(call, CL_BUILD_PROGRAM_FAILURE, CL_COMPILE_PROGRAM_FAILURE, CL_LINK_PROGRAM_FAILURE);
    case API_CUDA:
    case API_HIP:
        /* The driver's linker has no status of its own for a symbol that is missing, or defined twice. */
        if (call->action == ACTION_LINK || call->action == ACTION_ADD_INPUT)
            return STATUS_IS(call, CUDA_ERROR_INVALID_PTX, CUDA_ERROR_INVALID_SOURCE, CUDA_ERROR_UNKNOWN);
        return STATUS_IS(call, CUDA_ERROR_INVALID_PTX);
    case API_NVRTC:
    case API_HIPRTC:
        return STATUS_IS(call, RUNTIME_COMPILER_ERROR_COMPILATION, HIPRTC_ERROR_LINKING);
    default:
        return true;
    }
}

/* A child's messages often cannot be had. One without an input is more likely a test for the tool than a build. */
static bool is_failed_child_compile(const struct process *process, const struct build *build)
{
    return build->kind == BUILD_CHILD && !build->start_error &&
           (build->inputs.count || process_failed(process) || (build->is_part_of_driver && process_died(process)));
}

struct finding *explain_build_error(const struct inquiry *inquiry, const struct incident *incident)
{
    const struct build *build = incident->build;
    if (!incident->fails_build || !incident->call->returned)
        return NULL;
    struct bytes log = bytes_of(build_log_text(build));
    struct diagnostic diagnostic;
    bool names_line = diagnostic_next(&log, &diagnostic);
    const char *words = names_line ? NULL : log_telling_line(build_log_text(build));
    bool is_rejection = build->kind == BUILD_CHILD ? is_failed_child_compile(inquiry->process, build)
                                                   : words && blames_code(incident->call);
    if (!names_line && !is_rejection)
        return NULL;

    struct finding *finding = inquiry_finding(inquiry, incident, CAUSE_BUILD_ERROR);
    if (names_line) {
        describe_diagnostic(finding, inquiry, build, &diagnostic);
        list_further_errors(finding, log, &diagnostic);
    } else {
        finding_title(finding, "%s", words ? words : phrase_outcome(incident->call));
        evidence_log(finding, build);
        evidence_file_failures(finding, inquiry->process, incident->call);
        finding_fix(finding, words ? "correct what the log names" : "run that command again to see its messages");
    }
    evidence_call(finding, incident);
    evidence_options(finding, build);
    finding_fix(finding, "`cltrace-report extract` saves the exact input and the whole log");
    return finding;
}
