/* build-option-invalid: the compiler rejected an option, before it looked at the code. */
#include <CL/cl.h>
#include <ctype.h>

#include "tools/model/options.h"
#include "tools/rules/diagnostic.h"
#include "tools/rules/evidence.h"
#include "tools/support/text.h"

#define RUNTIME_COMPILER_ERROR_INVALID_OPTION 5
#define JIT_LINK_ERROR_UNRECOGNIZED_OPTION 1

static const char *const complaints[] = {
    "invalid build option",
    "unrecognized build option",
    "unrecognized option",
    "unrecognised option",
    "unrecognized command",
    "unknown option",
    "unknown argument",
    "unknown command line argument",
    "unsupported option",
    "unsupported argument",
    "invalid option",
    "invalid value",
    "invalid integral value",
    "understand command line argument",
    "is not defined for option",
    "unexpected argument",
    NULL,
};

static bool blames_options(const struct call *call)
{
    if (call->api == API_OPENCL)
        return STATUS_IS(call, CL_INVALID_BUILD_OPTIONS, CL_INVALID_COMPILER_OPTIONS, CL_INVALID_LINKER_OPTIONS);
    if (call->api == API_NVJITLINK)
        return STATUS_IS(call, JIT_LINK_ERROR_UNRECOGNIZED_OPTION);
    return (call->api == API_NVRTC || call->api == API_HIPRTC) &&
           STATUS_IS(call, RUNTIME_COMPILER_ERROR_INVALID_OPTION);
}

static bool is_in_option(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '+' || character == '/';
}

/* Compilers quote an option with its dashes, with others or with none. Returns the length that matched, or 0. */
static size_t quoted_length(const char *line, const char *part, size_t length)
{
    size_t dashes = strspn(part, "-");
    if (length <= dashes)
        return 0;
    const char *bare = phrase("%.*s", (int)(length - dashes), part + dashes);
    for (const char *at = line; (at = strstr(at, bare)); at++) {
        char before = at == line ? ' ' : at[-1], after = at[length - dashes];
        bool starts = dashes ? strchr("-'\"", before) != NULL : !is_in_option(before) && before != '-';
        if (starts && !is_in_option(after) && after != '-')
            return length - dashes;
    }
    return 0;
}

/* The option of which the line quotes most: all of it, its name, or the value that it hands to another tool. */
static char *const *find_quoted(const word_list *words, const char *line)
{
    char *const *best = NULL;
    size_t best_length = 0;
    array_each (word, words) {
        size_t name = strcspn(*word, "="), length = quoted_length(line, *word, strlen(*word));
        if (!length)
            length = quoted_length(line, *word, name);
        if (!length && (*word)[name] && (*word)[name + 1] == '-')
            length = quoted_length(line, *word + name + 1, strlen(*word + name + 1));
        if (length > best_length) {
            best = word;
            best_length = length;
        }
    }
    return best;
}

static bool takes_next_word(const char *word)
{
    return strcmp(word, "-I") == 0 || strcmp(word, "-D") == 0;
}

static bool is_standard(const char *word)
{
    static const char *const known[] = {
        "-w",
        "-Werror",
        "-g",
        "-create-library",
        "-enable-link-options",
        "-cl-opt-disable",
        "-cl-mad-enable",
        "-cl-no-signed-zeros",
        "-cl-finite-math-only",
        "-cl-fast-relaxed-math",
        "-cl-unsafe-math-optimizations",
        "-cl-denorms-are-zero",
        "-cl-single-precision-constant",
        "-cl-kernel-arg-info",
        "-cl-std=CL1.1",
        "-cl-std=CL1.2",
    };
    for (size_t index = 0; index < COUNT_OF(known); index++)
        if (strcmp(word, known[index]) == 0)
            return true;
    return starts_with(word, "-D") || starts_with(word, "-I");
}

/* Many OpenCL drivers give no log. What every one must take is then ruled out. */
static char *const *find_unusual(struct finding *finding, const word_list *words)
{
    char *const *found = NULL;
    struct text names = {0};
    size_t count = 0;
    array_each (word, words) {
        if (is_standard(*word) || (word > words->items && takes_next_word(word[-1])))
            continue;
        found = count++ ? NULL : word;
        text_separate(&names, " ");
        text_add(&names, "%s", *word);
    }
    if (count)
        finding_evidence(finding, "the log names none; not every OpenCL driver has to take: %s", text_string(&names));
    text_free(&names);
    return found;
}

static bool continues_value(const word_list *words, char *const *word)
{
    size_t index = (size_t)(word - words->items);
    if (**word == '-' || index == 0)
        return false;
    return starts_with(word[-1], "-I") || starts_with(word[-1], "-D") || *word[-1] != '-';
}

static void suggest(struct finding *finding, const struct inquiry *inquiry, const struct build *build,
                    const word_list *words, char *const *culprit)
{
    const struct device *device = device_of(inquiry->process, build);
    if (!culprit)
        finding_fix(finding, "take the options away one by one to find it");
    else if (build->call.api == API_OPENCL && continues_value(words, culprit))
        finding_fix(finding, "it is the rest of a path or a value with a space in it: put that in double quotes, or "
                             "avoid the space, since not every driver honours quotes");
    else if (build->call.api != API_OPENCL && strchr(*culprit, ' '))
        finding_fix(finding, "give each option as a string of its own");
    else if (starts_with(*culprit, "-cl-std") && device && device->version)
        finding_fix(finding, "ask for a version that the device has; it reports \"%s\"", device->version);
    else if (starts_with(*culprit, "-cl-nv-"))
        finding_fix(finding, "pass it only to devices that have cl_nv_compiler_options");
    else
        finding_fix(finding,
                    "remove or correct it: it may be meant for another compiler, or another release of this one");
}

struct finding *explain_build_option(const struct inquiry *inquiry, const struct incident *incident)
{
    const struct build *build = incident->build;
    if (!incident->fails_build || !incident->call->returned)
        return NULL;
    const char *log = build_log_text(build);
    const char *complaint = log_names_a_line(log) ? NULL : log_line_with(log, complaints);
    if (!complaint && !blames_options(incident->call))
        return NULL;
    word_list words = options_of(build);
    char *said = string_copy(bytes_of(complaint ? complaint : log_telling_line(log)));
    char *const *culprit = find_quoted(&words, said);
    free(said);

    struct finding *finding = NULL;
    if (culprit || blames_options(incident->call)) {
        finding = inquiry_finding(inquiry, incident, CAUSE_BUILD_OPTION_INVALID);
        evidence_call(finding, incident);
        evidence_log(finding, build);
        if (!culprit && incident->call->api == API_OPENCL)
            culprit = find_unusual(finding, &words);
        finding_title(finding, "the compiler rejected %s",
                      culprit ? phrase("the option \"%s\"", *culprit) : "its options");
        evidence_options(finding, build);
        suggest(finding, inquiry, build, &words, culprit);
    }
    word_list_free(&words);
    return finding;
}
