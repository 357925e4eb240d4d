/* out-of-memory: what was asked for, what was free, and who held the rest. */
#include <CL/cl.h>

#include "format/trace/record.h"
#include "tools/rules/evidence.h"

#define SHOWN_HOLDERS 4

static bool is_device_memory(enum memory_kind kind)
{
    return kind != MEMORY_PINNED && kind != MEMORY_REGISTERED;
}

static uint64_t describe_holders(struct finding *finding, const struct holders *holders, bool on_device)
{
    uint64_t held = 0;
    size_t shown = 0;
    array_each (holder, &holders->list)
        held += is_device_memory(holder->kind) == on_device ? holder->bytes : 0;
    finding_evidence(finding, "this process held %s%s", phrase_size(held), held ? ":" : "");
    array_each (holder, &holders->list) {
        if (is_device_memory(holder->kind) == on_device && holder->bytes && shown++ < SHOWN_HOLDERS)
            finding_evidence(finding, "  %s in %s by %s%s", phrase_size(holder->bytes),
                             phrase_count(holder->count, "allocation"), holder->call,
                             holder->site ? phrase(" at %s", holder->site) : "");
    }
    return held;
}

static uint64_t device_memory(const struct process *process, enum api api)
{
    uint64_t largest = 0;
    array_each (device, &process->devices)
        largest = (*device)->api == api && (*device)->memory > largest ? (*device)->memory : largest;
    return largest;
}

static void suggest(struct finding *finding, uint64_t asked, uint64_t held, uint64_t total, struct value free_bytes)
{
    uint64_t used = free_bytes.kind && total > free_bytes.number ? total - free_bytes.number : 0;
    uint64_t elsewhere = used > held ? used - held : 0;
    if (total && asked > total) {
        finding_fix(finding,
                    "that is more than the whole device has: check how the size is computed, or split the work");
    } else if (elsewhere > held && elsewhere > total / 4) {
        finding_evidence(finding, "the other %s belong to other processes or to the driver", phrase_size(elsewhere));
        finding_fix(finding, "free the GPU of its other users, or choose another one");
    } else {
        finding_fix(
            finding,
            "free what is no longer needed, or work on less at a time; `cltrace-report memory` lists what was held");
    }
}

struct finding *explain_shortage(const struct inquiry *inquiry, const struct incident *incident)
{
    const struct process *process = inquiry->process;
    const struct call *call = incident->call;
    uint64_t asked = record_number(call->inputs, FIELD_SIZE);
    bool is_too_large = call->api == API_OPENCL && STATUS_IS(call, CL_INVALID_BUFFER_SIZE);
    if (!call->returned || !status_is_shortage(call->api, call->status) || (is_too_large && !asked))
        return NULL;

    bool on_device = call->action != ACTION_ALLOCATE_PINNED && call->action != ACTION_REGISTER_HOST;
    bool allocates = !action_copies(call->action) && asked;
    uint64_t total = on_device ? device_memory(process, call->api) : 0, held = 0;
    struct value free_bytes = record_find(call->outputs, FIELD_FREE);
    struct finding *finding = inquiry_finding(inquiry, incident, CAUSE_OUT_OF_MEMORY);
    if (allocates)
        finding_title(finding, "%s could not get %s of %s memory", call->name, phrase_size(asked),
                      on_device ? "device" : "pinned");
    else
        finding_title(finding, "%s ran out of memory", call->name);
    evidence_call(finding, incident);
    if (total && free_bytes.kind)
        finding_evidence(finding, "the device had %s free, of %s", phrase_size(free_bytes.number), phrase_size(total));
    else if (total)
        finding_evidence(finding, "the device has %s%s", phrase_size(total),
                         is_too_large ? ", and allows only a part of that in one buffer" : "");
    array_each (shortage, &process->shortages) {
        if (shortage->call == call->number)
            held = describe_holders(finding, &shortage->holders, on_device);
    }
    if (is_too_large && asked <= total)
        finding_fix(finding, "split it into buffers of at most CL_DEVICE_MAX_MEM_ALLOC_SIZE");
    else
        suggest(finding, allocates ? asked : 0, held, total, free_bytes);
    return finding;
}
