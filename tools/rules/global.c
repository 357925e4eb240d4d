/* device-global-missing: a module was asked for a variable that it does not define. */
#include <cuda.h>

#include "format/api/hip_abi.h"
#include "format/trace/record.h"
#include "tools/rules/evidence.h"
#include "tools/rules/inventory.h"
#include "tools/rules/recovery.h"

static void describe_whereabouts(struct finding *finding, const struct process *process,
                                 const struct incident *incident, const struct inventory *inventory)
{
    const char *name = incident->symbol;
    const struct build *holder =
        inventory->mangled ? NULL : inventory_find_holder(process, incident->build, name, SYMBOL_GLOBAL);
    const struct library *twin =
        library_holding(process, record_number(incident->call->outputs, FIELD_HOST_ADDRESS), incident->call->ended);
    if (inventory->mangled) {
        finding_evidence(finding, "it does define %s, under the mangled name %s", phrase_symbol(inventory->mangled),
                         inventory->mangled);
        finding_fix(finding, "ask for %s, or declare the variable extern \"C\"", inventory->mangled);
    } else if (holder) {
        finding_evidence(finding, "another module does define it: %s", phrase_module(holder));
        finding_fix(finding,
                    "look it up in that module, or link the two modules' device code into one: each has its own "
                    "globals, also when they come from a program and its shared library");
    } else if (inventory->has_other_kind) {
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

    struct inventory inventory = inventory_take(incident->build, incident->symbol, SYMBOL_GLOBAL);
    struct finding *finding = inquiry_finding(inquiry, incident, CAUSE_DEVICE_GLOBAL_MISSING);
    /* Runtimes ask every module for their optional globals, whatever becomes of the program later. */
    if (aftermath_of(inquiry, incident) == AFTERMATH_LAUNCHED)
        finding->severity = SEVERITY_NOTE;
    finding_title(finding, "the module has no device global named %s", phrase_symbol(incident->symbol));
    evidence_call(finding, incident);
    if (incident->build)
        finding_evidence(finding, "the module asked: %s", phrase_module(incident->build));
    if (inventory.is_readable)
        finding_evidence(finding, "%s", phrase_inventory(&inventory));
    /* Unpacking every image of a large program is slow, and a probe does not deserve it. */
    if (finding->severity != SEVERITY_NOTE)
        describe_whereabouts(finding, inquiry->process, incident, &inventory);
    inventory_free(&inventory);
    return finding;
}
