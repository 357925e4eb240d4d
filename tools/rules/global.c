/* device-global-missing: a module was asked for a variable that it does not define. */
#include <cuda.h>

#include "format/api/hip_abi.h"
#include "format/trace/record.h"
#include "tools/rules/evidence.h"
#include "tools/rules/recovery.h"
#include "tools/support/text.h"
#include "tools/symbols/symbols.h"

#define MOST_NAMES 6

static const char *module_of(const struct build *build)
{
    const struct image *image = image_of(build);
    return phrase("build %u (%s%s)", build->number, build->call.name, image ? phrase(", %s", phrase_image(image)) : "");
}

/* What a build's images say of one name. */
struct survey {
    bool is_readable, is_partial, has_global, has_kernel;
    char *mangled;      /* a global that is the name in C++ */
    struct text others; /* the first few globals */
    size_t other_count;
};

static void survey_symbol(struct survey *survey, const struct symbol *symbol, const char *name)
{
    if (strcmp(symbol->name, name) == 0) {
        *(symbol->is_kernel ? &survey->has_kernel : &survey->has_global) = true;
        return;
    }
    if (symbol->is_kernel)
        return;
    const char *readable = phrase_symbol(symbol->name);
    if (!survey->mangled && (strcmp(readable, name) == 0 || ends_with(readable, phrase("::%s", name))))
        survey->mangled = string_copy(bytes_of(symbol->name));
    if (++survey->other_count <= MOST_NAMES) {
        text_separate(&survey->others, ", ");
        text_add(&survey->others, "%.60s", symbol->name);
    }
}

static void survey_inputs(struct survey *survey, const struct build *build, const char *name)
{
    array_each (input, &build->inputs) {
        if (!input->image || !input->image->blob)
            continue;
        struct image_contents contents = {0};
        image_contents_read(blob_bytes(input->image->blob), &contents);
        survey->is_readable |= contents.symbols.count > 0;
        survey->is_partial |= contents.incomplete;
        array_each (symbol, &contents.symbols)
            survey_symbol(survey, symbol, name);
        image_contents_free(&contents);
    }
}

static struct survey survey_build(const struct build *build, const char *name)
{
    struct survey survey = {0};
    survey_inputs(&survey, build, name);
    array_each (part, &build->parts)
        if (!survey.is_readable)
            survey_inputs(&survey, *part, name);
    return survey;
}

static void survey_free(struct survey *survey)
{
    free(survey->mangled);
    text_free(&survey->others);
}

/* A module that was loaded is a better answer than a linker's input. */
static const struct build *find_holder(const struct process *process, const struct build *asked, const char *name)
{
    const struct build *holder = NULL;
    array_each (item, &process->builds) {
        const struct build *build = *item;
        if (build == asked)
            continue;
        struct survey survey = survey_build(build, name);
        bool has_global = survey.has_global;
        survey_free(&survey);
        if (has_global && (build->kind == BUILD_MODULE || build->kind == BUILD_LIBRARY))
            return build;
        holder = !holder && has_global ? build : holder;
    }
    return holder;
}

static void describe_whereabouts(struct finding *finding, const struct process *process,
                                 const struct incident *incident, const struct survey *survey)
{
    const char *name = incident->symbol;
    const struct build *holder = survey->mangled ? NULL : find_holder(process, incident->build, name);
    const struct library *twin =
        library_holding(process, record_number(incident->call->outputs, FIELD_HOST_ADDRESS), incident->call->ended);
    if (survey->mangled) {
        finding_evidence(finding, "it does define %s, under the mangled name %s", phrase_symbol(survey->mangled),
                         survey->mangled);
        finding_fix(finding, "ask for %s, or declare the variable extern \"C\"", survey->mangled);
    } else if (holder) {
        finding_evidence(finding, "another module does define it: %s", module_of(holder));
        finding_fix(finding,
                    "look it up in that module, or link the two modules' device code into one: each has its own "
                    "globals, also when they come from a program and its shared library");
    } else if (survey->has_kernel) {
        finding_evidence(finding, "%s is a kernel there, not a variable", name);
        finding_fix(finding, "look it up as a function");
    } else if (twin) {
        finding_evidence(finding,
                         "%s defines it on the host, so its device code is that library's, which this module lacks",
                         twin->path);
        finding_fix(
            finding,
            "link that library's device code into the module, or keep the variable and its users in one library");
    } else {
        finding_evidence(finding, "no other image stored in the trace defines it");
        finding_fix(finding,
                    "check the name, and that the variable is declared __device__ or __constant__ in code that "
                    "is linked into this module");
    }
}

struct finding *explain_global(const struct inquiry *inquiry, const struct incident *incident)
{
    const struct call *call = incident->call;
    if (call->action != ACTION_GET_GLOBAL || !incident->symbol || incident->later_succeeded ||
        !(STATUS_IS(call, CUDA_ERROR_NOT_FOUND) || (call->api == API_HIP && STATUS_IS(call, HIP_ERROR_INVALID_SYMBOL))))
        return NULL;

    struct survey survey = incident->build ? survey_build(incident->build, incident->symbol) : (struct survey){0};
    struct finding *finding = inquiry_finding(inquiry, incident, CAUSE_DEVICE_GLOBAL_MISSING);
    /* Runtimes ask every module for their optional globals, whatever becomes of the program later. */
    if (aftermath_of(inquiry, incident) == AFTERMATH_LAUNCHED)
        finding->severity = SEVERITY_NOTE;
    finding_title(finding, "the module has no device global named %s", phrase_symbol(incident->symbol));
    evidence_call(finding, incident);
    if (incident->build)
        finding_evidence(finding, "the module asked: %s", module_of(incident->build));
    if (survey.is_readable)
        finding_evidence(finding, "its globals%s: %s%s", survey.is_partial ? ", as far as it can be read" : "",
                         survey.other_count ? text_string(&survey.others) : "none",
                         survey.other_count > MOST_NAMES ? phrase(" and %zu more", survey.other_count - MOST_NAMES)
                                                         : "");
    /* Unpacking every image of a large program is slow, and a probe does not deserve it. */
    if (finding->severity != SEVERITY_NOTE)
        describe_whereabouts(finding, inquiry->process, incident, &survey);
    survey_free(&survey);
    return finding;
}
