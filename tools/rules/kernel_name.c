/* kernel-not-found: a program or a module was asked for a kernel that it does not define. */
#include <CL/cl.h>
#include <cuda.h>

#include "format/api/hip_abi.h"
#include "tools/rules/evidence.h"
#include "tools/rules/inventory.h"

static void inventory_names(struct inventory *inventory, const char *names)
{
    inventory->is_readable = true;
    while (*(names += strspn(names, ";"))) {
        size_t length = strcspn(names, ";");
        inventory_add(inventory, phrase("%.*s", (int)length, names), SYMBOL_KERNEL);
        names += length;
    }
}

static bool source_mentions(const struct build *build, const char *name)
{
    array_each (input, &build->inputs) {
        struct bytes text = input->kind <= INPUT_FILE ? blob_bytes(input->blob) : (struct bytes){0};
        if (text.size && memmem(text.data, text.size, phrase("void %s", name), strlen("void ") + strlen(name)))
            return true;
    }
    return false;
}

static bool has_empty_source(const struct build *build)
{
    const struct build_input *source = build_input_of(build, INPUT_SOURCE);
    return source && blob_bytes(source->blob).size == 0;
}

static void describe_whereabouts(struct finding *finding, const struct process *process,
                                 const struct incident *incident, const struct inventory *inventory)
{
    const struct build *build = incident->build, *holder = NULL;
    const char *name = incident->symbol;
    const struct build *compile = build && build->parts.count ? build->parts.items[0] : build;
    if (!inventory->mangled && finding->severity != SEVERITY_NOTE)
        holder = inventory_find_holder(process, build, name, SYMBOL_KERNEL);
    if (inventory->mangled) {
        finding_evidence(finding, "it does define %.150s, under the mangled name %s", phrase_symbol(inventory->mangled),
                         inventory->mangled);
        finding_fix(finding, "declare the kernel extern \"C\", or ask for %s", inventory->mangled);
    } else if (holder) {
        finding_evidence(finding, "another module does define it: %s", phrase_module(holder));
        finding_fix(finding, "look it up in that module");
    } else if (inventory->has_other_kind) {
        finding_evidence(finding, "%s is a variable there, not a kernel", name);
        finding_fix(finding, "look it up as a global");
    } else if (inventory->near) {
        finding_fix(finding, "did you mean %s?", inventory->near);
    } else if (build && has_empty_source(build)) {
        finding_evidence(finding, "its source is empty");
        finding_fix(finding, "check that the source file was found and read, and the length that was passed with it");
    } else if (compile && source_mentions(compile, name)) {
        finding_evidence(finding, "the source has a function of that name, but the compiler made no kernel of it");
        finding_fix(finding, "check that it is marked %s and is not left out by an #if%s",
                    incident->call->api == API_OPENCL ? "__kernel" : "__global__",
                    incident->call->api == API_OPENCL ? ""
                                                      : "; a template must be instantiated, with a name expression");
    } else {
        finding_fix(finding, "check the name, and that this is the code that should hold it, and no stale copy");
    }
}

struct finding *explain_kernel_name(const struct inquiry *inquiry, const struct incident *incident)
{
    const struct call *call = incident->call;
    bool is_opencl = call->api == API_OPENCL;
    bool is_look_up =
        call->action == ACTION_GET_KERNEL && STATUS_IS(call, is_opencl ? CL_INVALID_KERNEL_NAME : CUDA_ERROR_NOT_FOUND);
    /* HIP looks a registered kernel up when it is first used. */
    bool is_first_use = call->api == API_HIP &&
                        STATUS_IS(call, HIP_ERROR_INVALID_DEVICE_FUNCTION, CUDA_ERROR_NOT_FOUND) && call->kernel_name;
    if (!(is_look_up || is_first_use) || !incident->symbol || incident->later_succeeded)
        return NULL;

    struct inventory inventory = inventory_take(is_opencl ? NULL : incident->build, incident->symbol, SYMBOL_KERNEL);
    const char *names = refusal_of(inquiry->process, call)->kernel_names;
    if (names)
        inventory_names(&inventory, names);
    struct finding *finding = NULL;
    if (!inventory.has_it && (is_look_up || (inventory.is_readable && !inventory.is_partial))) {
        finding = inquiry_finding(inquiry, incident, CAUSE_KERNEL_NOT_FOUND);
        /* pyopencl tries each unknown attribute as a kernel, and Python's tools ask for __wrapped__ and its like. */
        if (is_opencl && incident->symbol[0] == '_' && ends_with(incident->symbol, "_"))
            finding->severity = SEVERITY_NOTE;
        finding_title(finding, "the %s has no kernel named \"%s\"", is_opencl ? "program" : "module",
                      phrase_symbol(incident->symbol));
        evidence_call(finding, incident);
        if (incident->build)
            finding_evidence(finding, "the one that was asked: %s", phrase_module(incident->build));
        if (inventory.is_readable)
            finding_evidence(finding, "%s", phrase_inventory(&inventory));
        describe_whereabouts(finding, inquiry->process, incident, &inventory);
    }
    inventory_free(&inventory);
    return finding;
}
