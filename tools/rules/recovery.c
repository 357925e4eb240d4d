#include "tools/rules/recovery.h"

enum weight weight_of(enum action action)
{
    switch (action) {
    case ACTION_DESTROY_CONTEXT:
    case ACTION_DESTROY_STREAM:
    case ACTION_DESTROY_GRAPH:
    case ACTION_UNLOAD:
    case ACTION_RELEASE_BUFFER:
    case ACTION_UNMAP_RANGE:
    case ACTION_FREE:
    case ACTION_OTHER:
        return WEIGHT_CLEANUP;
    case ACTION_QUERY:
    case ACTION_FIND_FUNCTION:
    case ACTION_SET_CONTEXT:
    case ACTION_PUSH_CONTEXT:
    case ACTION_POP_CONTEXT:
    case ACTION_GET_OUTPUT:
    case ACTION_GET_EVENT_STATUS:
    case ACTION_GET_DEVICE_POINTER:
    case ACTION_REGISTER_HOST:
    case ACTION_RETAIN_BUFFER:
    case ACTION_SET_KERNEL_ATTRIBUTE:
        return WEIGHT_QUESTION;
    case ACTION_INITIALISE:
    case ACTION_LIST_DEVICES:
    case ACTION_CREATE_CONTEXT:
        return WEIGHT_SETUP;
    default:
        return WEIGHT_WORK;
    }
}

/* Waits do not count: programs wait on their way out of a failure too. */
bool succeeded_after(const struct process *process, enum weight weight, uint64_t position)
{
    for (enum action action = 0; action < ACTION_COUNT; action++)
        if (weight_of(action) >= weight && !action_is_wait(action) && process->last_success[action] > position)
            return true;
    return false;
}

bool process_failed(const struct process *process)
{
    return process->end == END_SIGNALLED || (process->end == END_EXITED && process->end_value != 0);
}

bool died_inside(const struct process *process, const struct call *call)
{
    if (process_died(process))
        return true;
    /* A compiler may call exit(). When another thread did, this one was merely cut short. */
    return process_failed(process) && call->thread == process->end_thread;
}

bool action_makes_memory(enum action action)
{
    return action == ACTION_CREATE_BUFFER || action == ACTION_CREATE_IMAGE || action == ACTION_ALLOCATE_DEVICE ||
           action == ACTION_ALLOCATE_MANAGED || action == ACTION_ALLOCATE_PINNED || action == ACTION_ALLOCATE_SVM ||
           action == ACTION_CREATE_PHYSICAL;
}

/* A program that is refused one kind of memory may well settle for another. */
static bool allocated_after(const struct process *process, enum action failed, uint64_t position)
{
    for (enum action action = 0; action < ACTION_COUNT && action_makes_memory(failed); action++)
        if (action_makes_memory(action) && process->last_success[action] > position)
            return true;
    return false;
}

static bool was_replaced(const struct inquiry *inquiry, const struct incident *incident)
{
    const struct call *call = incident->call;
    if (incident->fails_build)
        return inquiry->last_build > incident->last_position;
    if (call->reports_fault)
        return false;
    /* A program that sets its next argument has not made up for this one. */
    if (call->action == ACTION_SET_ARGUMENT || call->action == ACTION_SET_POINTER_ARGUMENT)
        return false;
    if (incident->later_succeeded || allocated_after(inquiry->process, call->action, incident->last_position))
        return true;
    bool is_look_up = call->action == ACTION_GET_KERNEL;
    if (is_look_up && inquiry->process->last_success[ACTION_GET_KERNEL] > incident->last_position)
        return true;
    /* A program that never ran any kernel has hardly done without this one. */
    bool may_be_optional = call->action == ACTION_GET_GLOBAL || weight_of(call->action) < WEIGHT_WORK ||
                           (is_look_up && inquiry->last_launch);
    return may_be_optional && succeeded_after(inquiry->process, WEIGHT_WORK, incident->last_position);
}

enum aftermath aftermath_of(const struct inquiry *inquiry, const struct incident *incident)
{
    if (inquiry->last_launch > incident->last_position)
        return AFTERMATH_LAUNCHED;
    return was_replaced(inquiry, incident) ? AFTERMATH_RETRIED : AFTERMATH_STOPPED;
}

/* Destructors wait for their streams, and may run after the context is gone. */
static bool is_wait_in_teardown(const struct inquiry *inquiry, const struct call *call)
{
    uint64_t destroyed = inquiry->process->last_success[ACTION_DESTROY_CONTEXT];
    return action_is_wait(call->action) && call->returned && !call->reports_fault && inquiry->last_launch < destroyed &&
           destroyed < call->began;
}

enum severity severity_of(const struct inquiry *inquiry, const struct incident *incident)
{
    enum aftermath aftermath = aftermath_of(inquiry, incident);
    bool failed = process_failed(inquiry->process);
    /* Programs try compilers out, and what they do instead is often nothing that a trace shows. */
    if (incident->fails_build && incident->build->kind == BUILD_CHILD && !failed && !process_died(inquiry->process))
        return SEVERITY_NOTE;
    if (is_wait_in_teardown(inquiry, incident->call) && !failed && !process_died(inquiry->process))
        return SEVERITY_NOTE;
    if (aftermath == AFTERMATH_STOPPED)
        return SEVERITY_ERROR;
    /* No program probes by making a kernel fault. */
    if (incident->call->reports_fault)
        return failed ? SEVERITY_ERROR : SEVERITY_WARNING;
    if (!failed)
        return SEVERITY_NOTE;
    return aftermath == AFTERMATH_RETRIED ? SEVERITY_ERROR : SEVERITY_WARNING;
}
