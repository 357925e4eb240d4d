/* kernel-arg-invalid: an argument was not set, or is not what the kernel declares. */
#include <CL/cl.h>
#include <cuda.h>
#include <inttypes.h>

#include "format/trace/record.h"
#include "tools/rules/evidence.h"
#include "tools/rules/signature.h"

#define MOST_UNSET 4
#define MOST_ARGUMENTS 4096

static struct finding *report(const struct inquiry *inquiry, const struct incident *incident, uint64_t index,
                              const char *problem)
{
    struct finding *finding = inquiry_finding(inquiry, incident, CAUSE_KERNEL_ARG_INVALID);
    finding_title(finding, "argument %" PRIu64 " of %.120s %s", index, phrase_symbol(incident->symbol), problem);
    evidence_call(finding, incident);
    return finding;
}

static bool follows_refused_argument(const struct inquiry *inquiry, const struct incident *launch)
{
    for (const struct incident *earlier = inquiry->incidents.items; earlier < launch; earlier++)
        if (earlier->finding && earlier->finding->severity == SEVERITY_ERROR && earlier->symbol &&
            earlier->call->action == ACTION_SET_ARGUMENT && strcmp(earlier->symbol, launch->symbol) == 0)
            return true;
    return false;
}

static struct finding *explain_unset(const struct inquiry *inquiry, const struct incident *incident, uint64_t count)
{
    const struct launch *launch = incident->launch;
    struct finding *finding = NULL;
    size_t unset = 0;
    for (uint64_t index = 0; index < count && index < MOST_ARGUMENTS; index++) {
        if (index < launch->arguments.count && launch->arguments.items[index].kind != ARGUMENT_UNSET)
            continue;
        finding = finding ? finding : report(inquiry, incident, index, "was never set");
        struct declaration declared;
        if (++unset <= MOST_UNSET && signature_find(incident->build, incident->symbol, count, index, &declared))
            finding_evidence(finding, "argument %" PRIu64 " is `%s`", index, declared.text);
    }
    if (!finding)
        return NULL;
    finding_evidence(finding, "the kernel has %s, counted from 0, and %" PRIu64 " had been set",
                     phrase_count(count, "argument"), count - unset);
    finding_fix(finding, "set every argument before the first launch, on this very cl_kernel: each one that "
                         "clCreateKernel gives starts with none");
    return finding;
}

/* What is wrong in terms of the declaration, or NULL if that does not show it. */
static const char *mismatch(const struct declaration *declared, uint64_t size, bool has_value, const char **fix)
{
    if (declared->class == PARAMETER_LOCAL && (has_value || !size)) {
        *fix = "give local memory as a size of at least 1 byte and a NULL value (LocalMemory in pyopencl)";
        return has_value ? "is local memory, but was given a value" : "is local memory, but was given a size of 0";
    }
    if (declared->size && declared->size != size) {
        *fix = declared->class == PARAMETER_OBJECT
                   ? "pass sizeof(cl_mem) and the address of the handle, and check the order of the arguments"
                   : "convert the value to the kernel's type (cl_float, cl_int and so on; numpy.float32 and its kin in "
                     "pyopencl), and check the order of the arguments";
        return phrase("was given %s, but takes %" PRIu64, phrase_count(size, "byte"), declared->size);
    }
    return NULL;
}

static const char *refusal_in_words(const struct call *call, uint64_t size, bool has_value, const char **fix)
{
    if (STATUS_IS(call, CL_INVALID_ARG_SIZE)) {
        *fix = "pass the size of the kernel's own type; for a structure, check that both sides pad it alike";
        return phrase("was given %s, which is not its size", phrase_count(size, "byte"));
    }
    if (STATUS_IS(call, CL_INVALID_ARG_VALUE)) {
        *fix =
            "pass NULL for local memory and the address of a value for the rest, and check the order of the arguments";
        return has_value ? "was given a value that it cannot take" : "was given no value";
    }
    *fix = "pass the address of a live cl_mem or cl_sampler of the kernel's context, not a host pointer or a number";
    return "was given something that is no buffer, image or sampler";
}

static struct finding *explain_refused(const struct inquiry *inquiry, const struct incident *incident,
                                       const struct limits *limits)
{
    const struct call *call = incident->call;
    uint64_t index = record_number(call->inputs, FIELD_INDEX), size = record_number(call->inputs, FIELD_SIZE);
    uint64_t count = limits->values[LIMIT_KERNEL_ARGUMENTS];
    if (STATUS_IS(call, CL_INVALID_ARG_INDEX)) {
        bool is_known = limits->knows[LIMIT_KERNEL_ARGUMENTS];
        struct finding *finding = report(
            inquiry, incident, index, is_known ? phrase("does not exist: it has %" PRIu64, count) : "does not exist");
        finding_fix(finding, "count arguments from 0, and check that the host code and the kernel are of one version");
        return finding;
    }
    /* A handle is bad when the call that should have made it failed. */
    bool is_bad_handle = STATUS_IS(call, CL_INVALID_MEM_OBJECT, CL_INVALID_SAMPLER);
    if (is_bad_handle ? inquiry_errors(inquiry) > 0 : !STATUS_IS(call, CL_INVALID_ARG_SIZE, CL_INVALID_ARG_VALUE))
        return NULL;

    bool has_value = record_find(call->inputs, FIELD_DATA).kind || call->action == ACTION_SET_POINTER_ARGUMENT;
    struct declaration declared;
    bool is_declared = signature_find(incident->build, incident->symbol, count, index, &declared);
    const char *fix = NULL, *problem = NULL;
    if (is_declared && call->action == ACTION_SET_ARGUMENT && (has_value || STATUS_IS(call, CL_INVALID_ARG_SIZE)))
        problem = mismatch(&declared, size, has_value, &fix);
    struct finding *finding =
        report(inquiry, incident, index, problem ? problem : refusal_in_words(call, size, has_value, &fix));
    if (is_declared)
        finding_evidence(finding, "argument %" PRIu64 " is `%s`", index, declared.text);
    finding_fix(finding, "%s", fix);
    return finding;
}

/* CUDA and HIP take a list of pointers with no count, so one that is too short is refused only by luck, or crashes. */
static struct finding *explain_list(const struct inquiry *inquiry, const struct incident *incident)
{
    const struct call *call = incident->call;
    const struct kernel *kernel = incident->launch->kernel;
    if (!kernel->parameter_count ||
        (call->returned && !STATUS_IS(call, CUDA_ERROR_INVALID_VALUE, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES)))
        return NULL;
    struct value packed = record_find(call->inputs, FIELD_ARGUMENTS);
    struct finding *finding = NULL;
    if (record_number(call->inputs, FIELD_CUT)) {
        finding = report(inquiry, incident, record_number(call->inputs, FIELD_INDEX), "is missing from the launch");
        finding_evidence(finding, "the kernel has %s, counted from 0, and the list has no valid pointer for that one",
                         phrase_count(kernel->parameter_count, "parameter"));
        finding_fix(finding, "give the address of each argument's value, even of one that is itself a pointer");
    } else if (STATUS_IS(call, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES) && packed.bytes.size > kernel->parameter_bytes) {
        finding = inquiry_finding(inquiry, incident, CAUSE_KERNEL_ARG_INVALID);
        finding_title(finding, "%.120s was given %zu bytes of arguments, but takes %" PRIu64,
                      phrase_symbol(kernel->name), packed.bytes.size, kernel->parameter_bytes);
        evidence_call(finding, incident);
        finding_evidence(finding, "the kernel has %s", phrase_count(kernel->parameter_count, "parameter"));
        finding_fix(finding,
                    "pass as many arguments as it has, each of its own type: a 64-bit number is no int or float");
    }
    return finding;
}

struct finding *explain_argument(const struct inquiry *inquiry, const struct incident *incident)
{
    const struct call *call = incident->call;
    const struct limits *limits = &refusal_of(inquiry->process, call)->limits;
    if (call->api != API_OPENCL) {
        struct incident named = *incident;
        named.symbol = incident->launch ? incident->launch->kernel->name : NULL;
        return named.symbol ? explain_list(inquiry, &named) : NULL;
    }
    if (!incident->symbol)
        return NULL;
    if (call->action == ACTION_SET_ARGUMENT || call->action == ACTION_SET_POINTER_ARGUMENT)
        return explain_refused(inquiry, incident, limits);
    /* An argument that was set may be among the events that the size cap dropped. */
    if (!incident->launch || !STATUS_IS(call, CL_INVALID_KERNEL_ARGS) || inquiry->process->dropped_events ||
        follows_refused_argument(inquiry, incident))
        return NULL;
    return explain_unset(inquiry, incident, limits->values[LIMIT_KERNEL_ARGUMENTS]);
}
