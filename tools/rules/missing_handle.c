#include "tools/rules/missing_handle.h"

#include <cuda.h>

#include "format/trace/record.h"
#include "tools/rules/recovery.h"

enum handle {
    HANDLE_NONE,
    HANDLE_CODE,
    HANDLE_KERNEL,
    HANDLE_MEMORY,
};

static bool is_null(const struct call *call, enum field field)
{
    struct value value = record_find(call->inputs, field);
    return value.kind == VALUE_NUMBER && value.number == 0;
}

static enum handle handle_lacking(const struct inquiry *inquiry, const struct incident *use)
{
    const struct call *call = use->call;
    /* CUDA and HIP leave the variable as it was, which need not be NULL. */
    bool is_unknown_kernel = use->launch && !launches_real_kernel(use->launch) && !inquiry->process->dropped_events &&
                             STATUS_IS(call, CUDA_ERROR_INVALID_HANDLE);
    if (is_null(call, FIELD_KERNEL) || is_unknown_kernel)
        return HANDLE_KERNEL;
    if (is_null(call, FIELD_PROGRAM))
        return HANDLE_CODE;
    bool moves_memory = action_copies(call->action) || call->action == ACTION_FILL;
    if (moves_memory && ((call->action != ACTION_COPY_TO_HOST && is_null(call, FIELD_TO)) ||
                         (call->action != ACTION_COPY_TO_DEVICE && is_null(call, FIELD_FROM))))
        return HANDLE_MEMORY;
    return HANDLE_NONE;
}

static enum handle handle_withheld(const struct incident *incident)
{
    enum action action = incident->call->action;
    if (action == ACTION_GET_KERNEL)
        return HANDLE_KERNEL;
    if (action_makes_memory(action))
        return HANDLE_MEMORY;
    /* An OpenCL program that fails to build keeps its handle. */
    bool has_handle = incident->call->api == API_OPENCL && (action == ACTION_BUILD || action == ACTION_COMPILE);
    return incident->fails_build && !has_handle ? HANDLE_CODE : HANDLE_NONE;
}

struct incident *missing_handle_origin(const struct inquiry *inquiry, const struct incident *use)
{
    enum handle handle = weight_of(use->call->action) == WEIGHT_WORK ? handle_lacking(inquiry, use) : HANDLE_NONE;
    if (handle == HANDLE_NONE)
        return NULL;
    const struct finding *finding = NULL;
    for (const struct incident *earlier = inquiry->incidents.items; earlier < use; earlier++)
        if (earlier->call->api == use->call->api && handle_withheld(earlier) == handle)
            finding = earlier->finding;
    array_each (incident, &inquiry->incidents)
        if (finding && incident->finding == finding && !incident->is_consequence)
            return incident;
    return NULL;
}
