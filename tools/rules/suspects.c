#include "tools/rules/suspects.h"

#include <CL/cl.h>

#include "tools/rules/pointer_words.h"
#include "tools/rules/recovery.h"

const struct in_flight *in_flight_at(const struct process *process, const struct call *call)
{
    uint64_t number = call && call->returned ? call->number : 0;
    array_each (in_flight, &process->in_flight) {
        if ((*in_flight)->call == number && (*in_flight)->candidates.count)
            return *in_flight;
    }
    return NULL;
}

bool fault_kills_process(const struct process *process, const struct in_flight *in_flight)
{
    array_each (candidate, &in_flight->candidates) {
        const struct launch *launch = candidate->launch;
        const struct device *device = launch->kernel->build ? device_of(process, launch->kernel->build) : NULL;
        if (launch->call.api == API_HIP || (device && device->api == API_OPENCL && device->type & CL_DEVICE_TYPE_CPU))
            return true;
    }
    return false;
}

bool waits_for_device(const struct call *call)
{
    return action_is_wait(call->action) || action_copies(call->action) || call->action == ACTION_MAP_BUFFER;
}

const struct bad_pointer *harmful_pointer(const struct process *process, const struct candidate *candidate)
{
    const struct bad_pointer *pointer = &candidate->bad_pointer;
    const struct launch *launch = candidate->launch;
    if (pointer->route == ROUTE_NONE)
        return NULL;
    /* Given as a buffer's handle, a host pointer is wrong on every device. */
    bool is_handle = launch->call.api == API_OPENCL && pointer->route == ROUTE_ARGUMENT &&
                     launch->arguments.items[pointer->argument].kind == ARGUMENT_VALUE;
    bool is_reachable =
        pointer->target.kind == MEMORY_HOST && !is_handle && device_reads_host_memory(process, launch->call.api);
    return is_reachable ? NULL : pointer;
}

static bool is_a_candidate(const struct in_flight *in_flight, const struct call *call)
{
    array_each (candidate, &in_flight->candidates) {
        if (candidate->launch->call.number == call->number)
            return true;
    }
    return false;
}

void evidence_reporter(struct finding *finding, const struct inquiry *inquiry, const struct incident *incident)
{
    const struct call *call = incident->call;
    if (call->returned)
        finding_evidence(finding, "%s (%s)", phrase_outcome(call), phrase_place(NULL, call));
    else
        finding_evidence(finding, "the process %s inside %s (%s)", phrase_ending(inquiry->process), call->name,
                         phrase_place(NULL, call));
    if (!call->returned && is_a_candidate(in_flight_at(inquiry->process, call), call))
        finding_evidence(finding, "a kernel can start before its launch returns; a crash of the driver in that call "
                                  "would look the same");
    else
        finding_evidence(finding, "that call is innocent: kernels run asynchronously, and it only %s",
                         call->returned ? "reported the fault" : "happened to be in progress");
}
