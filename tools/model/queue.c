/* Contexts, streams and events: how far each stream's work is known to have completed. */
#include <cuda.h>

#include "format/api/hip_abi.h"
#include "tools/model/state.h"
#include "tools/support/text.h"

struct context {
    uint64_t ordinal;
    bool has_device;
    uint64_t completed,
        blocking_completed; /* positions: for all its streams; for those that wait for the default one */
};

struct queue {
    struct context *context;
    bool is_legacy_default, is_blocking;
    struct graph *capture;
    uint64_t completed; /* work that was queued before this position is done */
};

struct marker {
    struct queue *queue;
    uint64_t position;
    struct graph *capture; /* in which it was recorded, or NULL */
};

static struct context *context_of(struct process *process, uint64_t handle)
{
    struct context *context = map_get(&process->state->contexts, handle);
    if (!context)
        map_put(&process->state->contexts, handle, context = allocate_zeroed(sizeof *context));
    return context;
}

const struct device *current_device(struct process *process, const struct call *call)
{
    const struct thread *thread = map_get(&process->state->threads, call->thread);
    if (call->api == API_HIP)
        return device_find(process, API_HIP, thread ? thread->context : 0);
    const struct context *context = thread ? context_of(process, thread->context) : NULL;
    return context && context->has_device ? device_find(process, call->api, context->ordinal) : NULL;
}

static struct queue *queue_with_key(struct process *process, const struct thread *thread, uint64_t key)
{
    struct queue *queue = map_get(&process->state->queues, key);
    if (!queue) {
        map_put(&process->state->queues, key, queue = allocate_zeroed(sizeof *queue));
        queue->context = context_of(process, thread->context);
    }
    return queue;
}

struct queue *queue_of(struct process *process, const struct thread *thread, const struct frame *frame)
{
    uint64_t handle = record_number(frame->call.inputs, FIELD_STREAM);
    if (handle > (uintptr_t)CU_STREAM_PER_THREAD)
        return queue_with_key(process, thread, handle);
    bool is_threads_own = handle ? handle == (uintptr_t)CU_STREAM_PER_THREAD : frame->definition->uses_thread_stream;
    struct queue *queue = queue_with_key(process, thread, hash_pair(thread->context, is_threads_own ? thread->id : 0));
    queue->is_legacy_default = !is_threads_own;
    queue->is_blocking = true;
    return queue;
}

struct graph *queue_capture(const struct queue *queue)
{
    return graph_is_capturing(queue->capture) ? queue->capture : NULL;
}

void queue_join_capture(struct queue *queue, struct graph *capture)
{
    queue->capture = capture;
}

bool queue_has_completed(const struct queue *queue, uint64_t position)
{
    return position <= queue->completed || position <= queue->context->completed ||
           (queue->is_blocking && position <= queue->context->blocking_completed);
}

static void raise_to(uint64_t *completed, uint64_t position)
{
    if (position > *completed)
        *completed = position;
}

static void complete(struct queue *queue, uint64_t position)
{
    raise_to(&queue->completed, position);
    if (queue->is_legacy_default)
        raise_to(&queue->context->blocking_completed, position);
}

static void mark(struct process *process, uint64_t event, struct queue *queue, uint64_t position)
{
    struct marker *marker = map_get(&process->state->events, event);
    if (!marker)
        map_put(&process->state->events, event, marker = allocate_zeroed(sizeof *marker));
    *marker = (struct marker){queue, position, queue_capture(queue)};
}

static void wait_for_events(const struct process *process, const struct call *call)
{
    record_each (value, call->inputs) {
        const struct marker *marker =
            value.field == FIELD_EVENT ? map_get(&process->state->events, value.number) : NULL;
        if (marker)
            complete(marker->queue, marker->position);
    }
}

static void change_context(struct process *process, struct thread *thread, const struct call *call)
{
    uint64_t handle =
        record_number(call->action == ACTION_CREATE_CONTEXT ? call->outputs : call->inputs, FIELD_CONTEXT);
    if (call->action == ACTION_CREATE_CONTEXT) {
        struct context *context = context_of(process, handle);
        context->ordinal = record_number(call->inputs, FIELD_ORDINAL);
        context->has_device = call->api != API_OPENCL;
        if (!(call->info->traits & TRAIT_MAKES_CURRENT))
            return;
    }
    if (call->action == ACTION_POP_CONTEXT)
        handle = thread->pushed_contexts.count ? thread->pushed_contexts.items[--thread->pushed_contexts.count] : 0;
    else if (call->action != ACTION_SET_CONTEXT)
        *array_push(&thread->pushed_contexts) = thread->context;
    thread->context = handle;
}

static bool waits_for_its_stream(const struct call *call)
{
    if (call->api == API_OPENCL)
        return record_number(call->inputs, FIELD_BLOCKING);
    bool is_to_host = call->action == ACTION_COPY_TO_HOST ||
                      (call->action == ACTION_COPY && record_number(call->inputs, FIELD_KIND) == HIP_COPY_TO_HOST);
    return is_to_host && call_parameter_index(call->info, FIELD_STREAM) < 0;
}

void queue_call_ends(struct process *process, struct thread *thread, const struct frame *frame)
{
    const struct call *call = &frame->call;
    uint64_t handle;
    switch (call->action) {
    case ACTION_CREATE_CONTEXT:
    case ACTION_SET_CONTEXT:
    case ACTION_PUSH_CONTEXT:
    case ACTION_POP_CONTEXT:
        change_context(process, thread, call);
        return;
    case ACTION_SET_DEVICE:
        thread->context = record_number(call->inputs, FIELD_ORDINAL);
        return;
    case ACTION_CREATE_STREAM: {
        struct queue *queue = queue_with_key(process, thread, record_number(call->outputs, FIELD_STREAM));
        queue->context = context_of(process, thread->context);
        queue->is_blocking =
            call->api != API_OPENCL && !(record_number(call->inputs, FIELD_FLAGS) & CU_STREAM_NON_BLOCKING);
        return;
    }
    case ACTION_WAIT_CONTEXT:
        handle = record_number(call->inputs, FIELD_CONTEXT);
        raise_to(&context_of(process, handle ? handle : thread->context)->completed, call->began);
        return;
    case ACTION_WAIT_STREAM:
        complete(queue_of(process, thread, frame), call->began);
        return;
    case ACTION_STREAM_WAIT_EVENT: {
        const struct marker *marker = map_get(&process->state->events, record_number(call->inputs, FIELD_WAIT_FOR));
        if (marker && graph_is_capturing(marker->capture))
            queue_join_capture(queue_of(process, thread, frame), marker->capture);
        return;
    }
    case ACTION_WAIT_EVENT:
    case ACTION_GET_EVENT_STATUS:
        wait_for_events(process, call);
        return;
    default:
        break;
    }
    if (!call->info)
        return;
    if (call->action != ACTION_LAUNCH && waits_for_its_stream(call))
        complete(queue_of(process, thread, frame), call->began);
    handle = record_number(
        call->action == ACTION_RECORD_EVENT && call->api != API_OPENCL ? call->inputs : call->outputs, FIELD_EVENT);
    if (handle)
        mark(process, handle, queue_of(process, thread, frame), call->ended);
}
