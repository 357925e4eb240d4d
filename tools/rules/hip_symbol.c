/* device-global-missing, for a HIP call that names a global by an address at which none is registered. */
#include <inttypes.h>

#include "format/api/hip_abi.h"
#include "format/trace/record.h"
#include "tools/rules/evidence.h"

struct finding *explain_hip_symbol(const struct inquiry *inquiry, const struct incident *incident)
{
    const struct call *call = incident->call;
    struct value address = record_find(call->inputs, FIELD_HOST_ADDRESS);
    if (call->api != API_HIP || !STATUS_IS(call, HIP_ERROR_INVALID_SYMBOL) || address.kind == VALUE_NONE ||
        record_find(call->inputs, FIELD_PROGRAM).kind != VALUE_NONE)
        return NULL;

    struct finding *finding = inquiry_finding(inquiry, incident, CAUSE_DEVICE_GLOBAL_MISSING);
    finding_title(finding, "%s was given a symbol that is no device global", call->name);
    evidence_call(finding, incident);
    finding_evidence(finding, "no loaded fat binary has registered a variable at %#" PRIx64, address.number);
    finding_fix(finding, "pass the __device__ or __constant__ variable itself, as HIP_SYMBOL(variable), and not its "
                         "name, its address on the device or a host variable");
    return finding;
}
