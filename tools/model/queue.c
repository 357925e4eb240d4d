/* Contexts, streams and events: how far each stream's work is known to have completed. */
#include <CL/cl.h>
#include <cuda.h>

#include "tools/model/flight.h"
#include "tools/support/text.h"

enum {
    HIP_COPY_TO_HOST = 2,
    MOST_DEPENDENCIES = 256,
};

/* What an event stands for. */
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

const struct context *current_context(struct process *process, const struct call *call)
{
    const struct thread *thread = map_get(&process->state->threads, call->thread);
    bool is_known = thread && (call->api == API_HIP || (call->api == API_CUDA && thread->context));
    /* The call that chose another may have been lost to the size cap. */
    return is_known && !process->state->last_gap ? context_of(process, thread->context) : NULL;
}

bool context_ends_with(struct process *process, const struct context *context, const struct call *call)
{
    struct value ordinal = record_find(call->inputs, FIELD_ORDINAL);
    if (ordinal.kind != VALUE_NONE)
        return context->is_primary && context->ordinal == ordinal.number;
    return context == (call->api == API_HIP ? current_context(process, call)
                                            : context_of(process, record_number(call->inputs, FIELD_CONTEXT)));
}

static struct queue *queue_with_key(struct process *process, const struct thread *thread, uint64_t key, uint64_t handle)
{
    struct queue *queue = map_get(&process->state->queues, key);
    if (!queue) {
        map_put(&process->state->queues, key,
                queue = *array_push(&process->state->queue_list) = allocate_zeroed(sizeof *queue));
        queue->handle = handle;
        queue->context = context_of(process, thread->context);
    }
    return queue;
}

static struct call_stream stream_of(const struct thread *thread, const struct call *call, bool uses_thread_stream)
{
    uint64_t handle = record_number(call->inputs, FIELD_STREAM), own = (uintptr_t)CU_STREAM_PER_THREAD;
    if (handle > own)
        return (struct call_stream){handle, handle, false};
    bool is_own = handle ? handle == own : uses_thread_stream;
    return (struct call_stream){hash_pair(thread->context, is_own ? thread->id : 0), 0, is_own};
}

struct queue *queue_of(struct process *process, const struct thread *thread, const struct frame *frame)
{
    struct call_stream stream = stream_of(thread, &frame->call, frame->definition->uses_thread_stream);
    if (stream.handle) {
        struct queue *queue = queue_with_key(process, thread, stream.key, stream.handle);
        /* The call that chose the context in which it was made may have been lost to the size cap. */
        if (process->state->last_gap && frame->call.api != API_OPENCL && queue->context == context_of(process, 0))
            queue->context = context_of(process, thread->context);
        return queue;
    }
    struct queue *queue =
        queue_with_key(process, thread, stream.key, stream.is_per_thread ? (uintptr_t)CU_STREAM_PER_THREAD : 0);
    queue->is_blocking = true;
    if (!stream.is_per_thread)
        queue->context->legacy_default = queue;
    return queue;
}

struct call_stream call_stream_of(const struct process *process, const struct call *call)
{
    const struct thread *thread = map_get(&process->state->threads, call->thread);
    return stream_of(thread, call, call_uses_thread_stream(call->name));
}

struct graph *queue_capture(const struct queue *queue)
{
    return graph_is_capturing(queue->capture) ? queue->capture : NULL;
}

void queue_join_capture(struct queue *queue, struct graph *capture)
{
    queue->capture = capture;
}

void queues_release_launches(struct process *process)
{
    array_each (queue, &process->state->queue_list) {
        array_each (flight, &(*queue)->flights)
            array_free(&flight->bytes);
        array_free(&(*queue)->flights);
    }
}

bool queue_has_completed(const struct queue *queue, uint64_t position)
{
    return position <= queue->completed || position <= queue->context->completed ||
           (queue->is_blocking && position <= queue->context->blocking_completed);
}

bool queue_is_busy(const struct queue *queue)
{
    for (size_t index = queue->flights.count; index-- > 0;) {
        const struct flight *flight = queue_flight(queue, index);
        if (queue_has_completed(queue, flight->call.ended))
            return false;
        if (!flight->is_done)
            return true;
    }
    return queue->forgotten && !queue_has_completed(queue, queue->forgotten_until);
}

bool any_queue_is_busy(const struct process *process)
{
    array_each (queue, &process->state->queue_list) {
        if (queue_is_busy(*queue))
            return true;
    }
    return false;
}

/* The waits for what was launched before a gap may be in it. */
void queues_read_gap(struct process *process)
{
    array_each (queue, &process->state->queue_list)
        (*queue)->completed = process->state->position;
}

struct flight *queue_push(struct queue *queue)
{
    if (queue->flights.count < FLIGHT_WINDOW) {
        queue->launches++;
        return array_push(&queue->flights);
    }
    struct flight *oldest = queue_flight(queue, 0);
    if (queue_has_completed(queue, queue->forgotten_until))
        queue->forgotten = 0;
    if (!oldest->is_done && !queue_has_completed(queue, oldest->call.ended)) {
        queue->forgotten++;
        queue->forgotten_until = oldest->call.ended;
    }
    queue->launches++;
    return oldest;
}

/* The index of the first kept launch that ended after `position`. */
static size_t first_flight_after(const struct queue *queue, uint64_t position)
{
    size_t low = 0, high = queue->flights.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (queue_flight(queue, middle)->call.ended <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void raise_to(uint64_t *completed, uint64_t position)
{
    if (position > *completed)
        *completed = position;
}

/* Work in a blocking stream and in the legacy default stream waits for the other's earlier work. */
static void complete_one(struct queue *queue, uint64_t position)
{
    queue->completed = position;
    struct queue *legacy = queue->context->legacy_default;
    size_t done = queue->is_blocking && legacy ? first_flight_after(queue, position) : 0;
    if (queue == legacy)
        raise_to(&queue->context->blocking_completed, position);
    else if (done)
        raise_to(&legacy->completed, queue_flight(queue, done - 1)->call.began);
}

/* What a finished stream had waited for is finished too. */
static void complete(struct queue *first, uint64_t first_position)
{
    ARRAY(struct dependency) reached = {0};
    for (struct dependency next = {.other = first, .other_position = first_position}; next.other;
         next = reached.count ? reached.items[--reached.count] : (struct dependency){0}) {
        struct queue *queue = next.other;
        if (next.other_position <= queue->completed)
            continue;
        complete_one(queue, next.other_position);
        size_t met = 0;
        for (; met < queue->dependencies.count && queue->dependencies.items[met].position <= queue->completed; met++)
            *array_push(&reached) = queue->dependencies.items[met];
        queue->dependencies.count -= met;
        if (met)
            memmove(queue->dependencies.items, queue->dependencies.items + met,
                    queue->dependencies.count * sizeof next);
    }
    array_free(&reached);
}

void queue_complete_call(struct queue *queue, uint64_t position)
{
    size_t after = queue->is_out_of_order ? first_flight_after(queue, position) : 0;
    if (!queue->is_out_of_order)
        complete(queue, position);
    else if (after && queue_flight(queue, after - 1)->call.ended == position)
        queue_flight(queue, after - 1)->is_done = true;
}

static void mark(struct process *process, uint64_t event, struct queue *queue, uint64_t position)
{
    struct marker *marker = map_get(&process->state->events, event);
    if (!marker)
        map_put(&process->state->events, event, marker = allocate_zeroed(sizeof *marker));
    *marker = (struct marker){queue, position, queue_capture(queue)};
}

static void events_completed(const struct process *process, const struct call *call)
{
    record_each (value, call->inputs) {
        const struct marker *marker =
            value.field == FIELD_EVENT ? map_get(&process->state->events, value.number) : NULL;
        if (marker && marker->position < call->began)
            queue_complete_call(marker->queue, marker->position);
    }
}

static void wait_for_events(struct process *process, struct thread *thread, const struct frame *frame)
{
    record_each (value, frame->call.inputs) {
        const struct marker *marker =
            value.field == FIELD_WAIT_FOR ? map_get(&process->state->events, value.number) : NULL;
        struct queue *queue = marker ? queue_of(process, thread, frame) : NULL;
        if (!marker || marker->queue == queue)
            continue;
        if (graph_is_capturing(marker->capture)) {
            queue->capture = marker->capture;
        } else if (!marker->queue->is_out_of_order) {
            if (queue->dependencies.count == MOST_DEPENDENCIES)
                queue->dependencies.count--;
            *array_push(&queue->dependencies) = (struct dependency){frame->call.ended, marker->queue, marker->position};
        }
    }
}

static void create_stream(struct process *process, const struct thread *thread, const struct call *call)
{
    uint64_t handle = record_number(call->outputs, FIELD_STREAM);
    uint64_t flags = record_number(call->inputs, FIELD_FLAGS) | record_number(call->outputs, FIELD_FLAGS);
    struct queue *queue = queue_with_key(process, thread, handle, handle);
    queue->context =
        context_of(process, call->api == API_OPENCL ? record_number(call->inputs, FIELD_CONTEXT) : thread->context);
    queue->is_blocking = call->api != API_OPENCL && !(flags & CU_STREAM_NON_BLOCKING);
    queue->is_out_of_order = call->api == API_OPENCL && flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
}

/* A call without a handle means the thread's context; a reset of a device, the contexts on it. */
static void finish_contexts(struct process *process, const struct thread *thread, const struct call *call)
{
    struct value ordinal = record_find(call->inputs, FIELD_ORDINAL);
    uint64_t handle = record_number(call->inputs, FIELD_CONTEXT);
    if (ordinal.kind == VALUE_NONE) {
        raise_to(&context_of(process, handle ? handle : thread->context)->completed, call->began);
        return;
    }
    map_each (entry, &process->state->contexts) {
        struct context *context = entry->value;
        if (context->has_device && context->ordinal == ordinal.number)
            raise_to(&context->completed, call->began);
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
        context->is_primary = context->has_device && !(call->info->traits & TRAIT_MAKES_CURRENT);
        if (!(call->info->traits & TRAIT_MAKES_CURRENT))
            return;
    }
    if (call->action == ACTION_POP_CONTEXT)
        handle = thread->pushed_contexts.count ? thread->pushed_contexts.items[--thread->pushed_contexts.count] : 0;
    else if (call->action != ACTION_SET_CONTEXT)
        *array_push(&thread->pushed_contexts) = thread->context;
    thread->context = handle;
}

bool waits_for_its_stream(const struct call *call)
{
    if (call->api == API_OPENCL)
        return record_number(call->inputs, FIELD_BLOCKING);
    bool is_to_host = call->action == ACTION_COPY_TO_HOST ||
                      (call->action == ACTION_COPY && record_number(call->inputs, FIELD_KIND) == HIP_COPY_TO_HOST);
    return is_to_host && call_parameter_index(call->info, FIELD_STREAM) < 0;
}

static void enqueued(struct process *process, struct thread *thread, const struct frame *frame)
{
    const struct call *call = &frame->call;
    if (call->api == API_OPENCL || call->action == ACTION_STREAM_WAIT_EVENT)
        wait_for_events(process, thread, frame);
    if (call->action != ACTION_LAUNCH && waits_for_its_stream(call))
        queue_complete_call(queue_of(process, thread, frame), call->api == API_OPENCL ? call->ended : call->began);
    bool names_its_event = call->action == ACTION_RECORD_EVENT && call->api != API_OPENCL;
    uint64_t event = record_number(names_its_event ? call->inputs : call->outputs, FIELD_EVENT);
    if (event)
        mark(process, event, queue_of(process, thread, frame), call->ended);
}

void queue_call_ends(struct process *process, struct thread *thread, const struct frame *frame)
{
    const struct call *call = &frame->call;
    switch (call->action) {
    case ACTION_CREATE_CONTEXT:
    case ACTION_SET_CONTEXT:
    case ACTION_PUSH_CONTEXT:
    case ACTION_POP_CONTEXT:
        change_context(process, thread, call);
        break;
    case ACTION_SET_DEVICE:
        thread->context = record_number(call->inputs, FIELD_ORDINAL);
        break;
    case ACTION_CREATE_STREAM:
        create_stream(process, thread, call);
        break;
    case ACTION_DESTROY_CONTEXT:
        process->state->has_faulted = process->state->marks_are_current = false;
        finish_contexts(process, thread, call);
        break;
    case ACTION_WAIT_CONTEXT:
        finish_contexts(process, thread, call);
        break;
    case ACTION_WAIT_STREAM:
        complete(queue_of(process, thread, frame), call->began);
        break;
    case ACTION_WAIT_EVENT:
    case ACTION_GET_EVENT_STATUS:
        events_completed(process, call);
        break;
    default:
        if (call->info && (call->api == API_OPENCL || call->api == API_CUDA || call->api == API_HIP))
            enqueued(process, thread, frame);
    }
}
