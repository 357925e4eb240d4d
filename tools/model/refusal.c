/* The shim's answers about refused calls, and which context each handle belongs to. */
#include "tools/model/kernel.h"
#include "tools/support/text.h"

enum {
    MOST_FULL_FOLDERS = 4096,
    MOST_OWNERS = 1 << 16,
};

struct owner {
    uint64_t context, made_by;
};

static struct refusal *refusal_for(struct process *process, uint64_t call)
{
    struct refusal *refusal = map_get(&process->state->refusals, call);
    if (!refusal)
        map_put(&process->state->refusals, call, refusal = allocate_zeroed(sizeof *refusal));
    return refusal;
}

const struct refusal *refusal_of(const struct process *process, const struct call *call)
{
    static const struct refusal nothing;
    const struct refusal *refusal = process->state ? map_get(&process->state->refusals, call->number) : NULL;
    return refusal ? refusal : &nothing;
}

void limits_read(struct limits *limits, struct bytes fields)
{
    uint64_t limit = LIMIT_COUNT;
    record_each (value, fields) {
        if (value.field == FIELD_KIND) {
            limit = value.number;
        } else if (value.field == FIELD_VALUE && limit < LIMIT_COUNT) {
            limits->values[limit] = value.number;
            limits->knows[limit] = true;
        }
    }
}

void refusal_read_limits(struct process *process, const struct event *event)
{
    const struct frame *frame = innermost_frame(process, event->thread);
    if (!frame)
        return;
    struct refusal *refusal = refusal_for(process, frame->call.number);
    limits_read(&refusal->limits, event->fields);
    if (!refusal->kernel_names)
        refusal->kernel_names = field_string(process, event->fields, FIELD_NAME);
}

void refusal_read_full_folder(struct process *process, const struct event *event)
{
    if (process->full_folders.count < MOST_FULL_FOLDERS)
        *array_push(&process->full_folders) =
            (struct full_folder){string_copy(value_bytes(process, record_find(event->fields, FIELD_PATH))),
                                 event->thread, process->state->position};
}

void refusal_read_circumstance(struct process *process, struct bytes fields)
{
    uint64_t kind = record_number(fields, FIELD_KIND), api = record_number(fields, FIELD_API);
    if (kind == CIRCUMSTANCE_INHERITED && api < API_COUNT)
        process->inherits[api] = true;
    process->lacks_linker |= kind == CIRCUMSTANCE_NO_LINKER;
}

static uint64_t context_of_handle(const struct process *process, uint64_t handle)
{
    const struct owner *owner = map_get(&process->state->owners, handle);
    return owner ? owner->context : 0;
}

/* 0 for what belongs to no one context, as a CUDA library and its kernels do. */
static uint64_t context_of_result(const struct process *process, const struct thread *thread, const struct call *call)
{
    if (call->action == ACTION_GET_KERNEL)
        return context_of_handle(process, record_number(call->inputs, FIELD_PROGRAM));
    if (call->api == API_OPENCL)
        return record_number(call->inputs, FIELD_CONTEXT);
    bool is_bound = call->action == ACTION_LOAD_MODULE || call->action == ACTION_CREATE_STREAM ||
                    call->action == ACTION_ALIAS_KERNEL;
    return is_bound ? thread->context : 0;
}

static void note_results(struct process *process, const struct thread *thread, const struct call *call)
{
    record_each (value, call->outputs) {
        if (value.field != FIELD_STREAM && value.field != FIELD_PROGRAM && value.field != FIELD_KERNEL &&
            value.field != FIELD_BUFFER && value.field != FIELD_RESULT)
            continue;
        struct owner *owner = map_get(&process->state->owners, value.number);
        if (!owner && process->state->owners.count >= MOST_OWNERS)
            continue;
        if (!owner)
            map_put(&process->state->owners, value.number, owner = allocate_zeroed(sizeof *owner));
        *owner = (struct owner){context_of_result(process, thread, call), call->number};
    }
}

static void add_handle(struct process *process, const struct call *call, const char *role, uint64_t handle)
{
    const struct owner *owner = handle ? map_get(&process->state->owners, handle) : NULL;
    if (owner && owner->context)
        *array_push(&refusal_for(process, call->number)->handles) =
            (struct owned_handle){intern(process, bytes_of(role)), handle, owner->context, owner->made_by};
}

static void note_handles(struct process *process, const struct call *call, const struct launch *launch)
{
    bool is_opencl = call->api == API_OPENCL;
    record_each (value, call->inputs) {
        if (value.field == FIELD_STREAM)
            add_handle(process, call, is_opencl ? "the queue" : "the stream", value.number);
        else if (value.field == FIELD_KERNEL)
            add_handle(process, call, "the kernel", value.number);
        else if (is_opencl && (value.field == FIELD_BUFFER || value.field == FIELD_TO || value.field == FIELD_FROM))
            add_handle(process, call, "the buffer", value.number);
    }
    for (size_t index = 0; launch && index < launch->arguments.count; index++) {
        const struct argument *argument = &launch->arguments.items[index];
        if (argument->kind != ARGUMENT_OBJECT || !argument->pointers.count)
            continue;
        char *role = string_format("the buffer in argument %zu", index);
        add_handle(process, call, role, argument->pointers.items[0].address);
        free(role);
    }
}

static void note_other_threads(struct process *process, const struct call *call)
{
    map_each (entry, &process->state->threads) {
        const struct thread *thread = entry->value;
        if (thread->id != call->thread && thread->context)
            refusal_for(process, call->number)->thread_with_context = thread->id;
    }
}

void refusal_call_ends(struct process *process, const struct thread *thread, const struct call *call,
                       const struct subject *subject)
{
    if (!call->failed) {
        if (call->api == API_OPENCL || call->api == API_CUDA)
            note_results(process, thread, call);
    } else if (failure_is_new(process, call, subject)) {
        note_handles(process, call, subject->launch);
        if (call->api == API_CUDA)
            note_other_threads(process, call);
        if (call->api == API_HIP)
            refusal_for(process, call->number)->device = current_device(process, call);
    }
}
