/* Launches. Each goes into its stream's window in a compact form; a full copy is made of the few that are kept. */
#include <CL/cl.h>

#include "tools/model/flight.h"
#include "tools/support/text.h"

/* Precedes each OpenCL argument's value in a flight's bytes. */
struct stored_argument {
    uint64_t size;
    uint32_t kind, value_size;
};

static void flight_fill(struct flight *flight, uint64_t number, const struct call *call,
                        const struct kernel_handle *handle)
{
    size_t size = call->inputs.size;
    array_each (held, &handle->arguments)
        size += sizeof(struct stored_argument) + held->value.count;
    if (flight->bytes.capacity <= size) {
        flight->bytes.count = 0;
        array_extend(&flight->bytes, size + 1);
    }
    flight->bytes.count = size;
    uint8_t *at = flight->bytes.items;
    if (call->inputs.size)
        at = mempcpy(at, call->inputs.data, call->inputs.size);
    array_each (held, &handle->arguments) {
        at = mempcpy(at, &(struct stored_argument){held->size, held->kind, (uint32_t)held->value.count},
                     sizeof(struct stored_argument));
        if (held->value.count)
            at = mempcpy(at, held->value.items, held->value.count);
    }
    flight->call = *call;
    flight->call.inputs.data = flight->bytes.items;
    flight->call.outputs = (struct bytes){0};
    flight->number = number;
    flight->ordinal = call->action == ACTION_LAUNCH ? *handle->state->calls_of_name : 0;
    flight->mark = 0;
    flight->state = handle->state;
    flight->is_done = false;
}

static bool next_stored_argument(struct argument_cursor *cursor, struct raw_argument *argument)
{
    const struct flight *flight = cursor->flight;
    struct stored_argument stored;
    cursor->is_known = true;
    if (!cursor->count)
        cursor->rest = (struct bytes){flight->bytes.items + flight->call.inputs.size,
                                      flight->bytes.count - flight->call.inputs.size};
    if (!cursor->rest.size)
        return false;
    memcpy(&stored, cursor->rest.data, sizeof stored);
    *argument =
        (struct raw_argument){stored.kind, stored.size, {cursor->rest.data + sizeof stored, stored.value_size}, 0};
    cursor->rest.data += sizeof stored + stored.value_size;
    cursor->rest.size -= sizeof stored + stored.value_size;
    return true;
}

/* Without a layout, a packed buffer is one argument. */
static bool next_packed_argument(struct argument_cursor *cursor, struct raw_argument *argument)
{
    const struct kernel_state *state = cursor->flight->state;
    if (!cursor->count) {
        struct value packed = record_find(cursor->flight->call.inputs, FIELD_ARGUMENTS);
        cursor->rest = packed.bytes;
        cursor->is_known = packed.kind == VALUE_BYTES && state->has_layout;
    }
    struct bytes packed = cursor->rest;
    if (cursor->count >= (cursor->is_known ? state->layout.count : packed.size != 0))
        return false;
    struct image_parameter place =
        cursor->is_known ? state->layout.items[cursor->count] : (struct image_parameter){0, (uint32_t)packed.size};
    *argument = (struct raw_argument){ARGUMENT_VALUE, place.size, {0}, -place.offset % sizeof(uint64_t)};
    if (place.offset <= packed.size && place.size <= packed.size - place.offset)
        argument->value = (struct bytes){packed.data + place.offset, place.size};
    return true;
}

bool flight_next_argument(struct argument_cursor *cursor, struct raw_argument *argument)
{
    bool found =
        (cursor->flight->call.api == API_OPENCL ? next_stored_argument : next_packed_argument)(cursor, argument);
    cursor->count += found;
    return found;
}

static void copy_argument(const struct process *process, const struct call *call, struct argument *argument,
                          struct raw_argument raw)
{
    *argument = (struct argument){.kind = raw.kind, .size = raw.size};
    if (!raw.size || raw.value.size != raw.size)
        return;
    argument->value = (uint8_t *)string_copy(raw.value);
    bool may_be_object = call->api == API_OPENCL && raw.kind == ARGUMENT_VALUE && raw.size == sizeof(uint64_t);
    const struct allocation *object =
        may_be_object ? memory_when(process, word_at(raw.value, 0), true, call->began) : NULL;
    if (object && is_object(object->kind)) {
        argument->kind = ARGUMENT_OBJECT;
        *array_push(&argument->pointers) = (struct argument_pointer){0, object->address, *object};
        return;
    }
    for (size_t offset = raw.first_word; offset + sizeof(uint64_t) <= raw.size; offset += sizeof(uint64_t)) {
        uint64_t word = word_at(raw.value, offset);
        const struct allocation *target = memory_when(process, word, false, call->began);
        if (target)
            *array_push(&argument->pointers) = (struct argument_pointer){(uint32_t)offset, word, *target};
    }
    /* The zeros that a bundle put in its place must not pass for the value. */
    if (process->bundled.flags & BUNDLED_WITHOUT_SOURCE && !argument->pointers.count) {
        free(argument->value);
        argument->value = NULL;
    }
}

static unsigned read_triple(uint64_t triple[3], struct bytes fields, enum field field, uint64_t unused)
{
    unsigned count = 0;
    record_each (value, fields) {
        if (value.field == field && count < 3)
            triple[count++] = value.number;
    }
    for (unsigned i = count; count && i < 3; i++)
        triple[i] = unused;
    return count;
}

static void read_geometry(struct launch *launch, const struct call *call)
{
    bool is_opencl = call->api == API_OPENCL;
    launch->dimensions = read_triple(launch->grid, call->inputs, is_opencl ? FIELD_GLOBAL_SIZE : FIELD_GRID, 1);
    read_triple(launch->block, call->inputs, is_opencl ? FIELD_LOCAL_SIZE : FIELD_BLOCK, 1);
    read_triple(launch->offset, call->inputs, FIELD_GLOBAL_OFFSET, 0);
    read_triple(launch->cluster, call->inputs, FIELD_CLUSTER, 1);
    launch->stream = record_number(call->inputs, FIELD_STREAM);
    launch->shared = record_number(call->inputs, FIELD_SHARED);
    launch->cooperative = call->info->traits & TRAIT_COOPERATIVE || record_number(call->inputs, FIELD_COOPERATIVE);

    bool is_single_work_item = is_opencl && call_parameter_index(call->info, FIELD_DIMENSIONS) < 0;
    for (unsigned i = 0; is_single_work_item && i < 3; i++)
        launch->grid[i] = launch->block[i] = launch->dimensions = 1;
}

struct launch *flight_expand(const struct process *process, const struct flight *flight)
{
    struct launch *launch = allocate_zeroed(sizeof *launch);
    launch->number = flight->number;
    launch->ordinal = flight->ordinal;
    launch->kernel = &flight->state->kernel;
    call_retain(process, &launch->call, &flight->call);
    read_geometry(launch, &flight->call);
    struct argument_cursor cursor = {.flight = flight};
    for (struct raw_argument raw; flight_next_argument(&cursor, &raw);)
        copy_argument(process, &flight->call, array_push(&launch->arguments), raw);
    launch->arguments_known = cursor.is_known;
    return launch;
}

/* Freed memory often stays mapped, and then the kernel reads or spoils it without a fault. */
static void check_stale_arguments(struct process *process, const struct flight *flight)
{
    struct argument_cursor cursor = {.flight = flight};
    for (struct raw_argument raw; flight_next_argument(&cursor, &raw);) {
        if (raw.value.size != sizeof(uint64_t) || (flight->call.api == API_OPENCL && raw.kind != ARGUMENT_SVM))
            continue;
        uint64_t word = word_at(raw.value, 0);
        const struct allocation *target = memory_when(process, word, false, flight->call.began);
        if (!target || !is_stale_at(target, flight->call.began) || target->freed_in_stream || target->joins_neighbours)
            continue;
        char *role = string_format("argument %zu", cursor.count - 1);
        misuse_add(process, MISUSE_STALE, &flight->call, role, word, target);
        free(role);
    }
}

struct flight *launch_runs(struct process *process, const struct call *call, const struct kernel_handle *handle,
                           struct queue *queue)
{
    struct kernel_state *state = handle->state;
    struct flight *flight = queue_push(queue);
    flight_fill(flight, ++process->launches, call, handle);
    if (state->kernel.launches++ == 0)
        state->kernel.first = flight_expand(process, flight);
    state->kernel.graph_launches += call->action != ACTION_LAUNCH;
    if (state->build)
        state->build->launches++;
    if (process->state->freed)
        check_stale_arguments(process, flight);
    return flight;
}

struct launch *launch_describe(const struct process *process, uint64_t number, const struct call *call,
                               const struct kernel_handle *handle)
{
    struct flight flight = {0};
    flight_fill(&flight, number, call, handle);
    flight.call.outputs = call->outputs;
    struct launch *launch = flight_expand(process, &flight);
    array_free(&flight.bytes);
    return launch;
}

/* A kernel may fault before its launch has returned. Another thread then reports it, or a CPU device dies of it. */
static bool may_have_started(const struct process *process, const struct call *call, const struct build *build)
{
    if (pending_fault_overlaps(process, call))
        return true;
    return process_died(process) && call->api == API_OPENCL && build && build->outcome != BUILD_FAILED &&
           build->devices.count && build->devices.items[0]->type & CL_DEVICE_TYPE_CPU;
}

void launch_call_ends(struct process *process, struct thread *thread, struct frame *frame, struct subject *subject)
{
    struct call *call = &frame->call;
    struct kernel_handle *handle = kernel_handle_of(process, call->api, record_number(call->inputs, FIELD_KERNEL));
    subject->build = handle->state->build;
    subject->symbol = call->kernel_name = handle->state->kernel.name;
    ++*handle->state->calls_of_name;
    struct queue *queue = queue_of(process, thread, frame);
    capture_launch_ends(process, call, queue);
    if (call->returned && !call->failed) {
        if (queue_capture(queue))
            graph_capture_launch(queue_capture(queue), handle->state, call->inputs);
        else
            marks_note_launch(process, queue, launch_runs(process, call, handle, queue), call);
        return;
    }

    if (!call->returned && !queue_capture(queue) && may_have_started(process, call, subject->build))
        marks_note_launch(process, queue, launch_runs(process, call, handle, queue), call);
    else
        process->launches++;
    if (call->returned && !failure_is_new(process, call, subject))
        return;
    subject->launch = launch_describe(process, process->launches, call, handle);
}
