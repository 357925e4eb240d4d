/* Launches. Most are only counted and searched for host pointers; a full copy is made of the few that are kept. */
#include "tools/model/kernel.h"
#include "tools/support/text.h"

/* One launch's arguments, whichever way its API gives them. */
struct argument_source {
    const struct kernel_handle *handle;
    bool is_packed, is_known;
    struct bytes packed;
    size_t count;
};

struct raw_argument {
    enum argument_kind kind;
    uint64_t size;
    struct bytes value;
    size_t alignment; /* the offset of its first aligned word */
};

struct watched_pointer {
    struct host_pointer pointer;
    const struct queue *queue;
};

static struct argument_source source_of(const struct kernel_handle *handle, const struct call *call)
{
    if (call->api == API_OPENCL)
        return (struct argument_source){handle, false, true, {0}, handle->arguments.count};
    struct value packed = record_find(call->inputs, FIELD_ARGUMENTS);
    bool is_known = packed.kind == VALUE_BYTES;
    /* Without a layout, a packed buffer is one argument. */
    size_t count = !is_known ? 0 : handle->state->has_layout ? handle->state->layout.count : 1;
    return (struct argument_source){handle, true, is_known && handle->state->has_layout, packed.bytes, count};
}

static struct raw_argument argument_at(const struct argument_source *source, size_t index)
{
    if (!source->is_packed) {
        const struct held_argument *held = &source->handle->arguments.items[index];
        return (struct raw_argument){held->kind, held->size, {held->value.items, held->value.count}, 0};
    }
    struct image_parameter place = source->is_known ? source->handle->state->layout.items[index]
                                                    : (struct image_parameter){0, (uint32_t)source->packed.size};
    struct raw_argument argument = {ARGUMENT_VALUE, place.size, {0}, -place.offset % sizeof(uint64_t)};
    if (place.offset <= source->packed.size && place.size <= source->packed.size - place.offset)
        argument.value = (struct bytes){source->packed.data + place.offset, place.size};
    return argument;
}

static uint64_t word_at(struct bytes bytes, size_t offset)
{
    uint64_t word;
    memcpy(&word, bytes.data + offset, sizeof word);
    return word;
}

static void copy_argument(const struct process *process, struct argument *argument, struct raw_argument raw,
                          bool is_opencl)
{
    *argument = (struct argument){.kind = raw.kind, .size = raw.size};
    if (!raw.size || raw.value.size != raw.size)
        return;
    argument->value = (uint8_t *)string_copy(raw.value);
    bool may_be_object = is_opencl && raw.kind == ARGUMENT_VALUE && raw.size == sizeof(uint64_t);
    const struct allocation *object = may_be_object ? memory_object(process, word_at(raw.value, 0)) : NULL;
    if (object) {
        argument->kind = ARGUMENT_OBJECT;
        *array_push(&argument->pointers) = (struct argument_pointer){0, object->address, *object};
        return;
    }
    for (size_t offset = raw.alignment; offset + sizeof(uint64_t) <= raw.size; offset += sizeof(uint64_t)) {
        const struct allocation *target = memory_at(process, word_at(raw.value, offset));
        if (target)
            *array_push(&argument->pointers) =
                (struct argument_pointer){(uint32_t)offset, word_at(raw.value, offset), *target};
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

static struct launch *launch_copy(const struct process *process, const struct call *call,
                                  const struct argument_source *source)
{
    struct launch *launch = allocate_zeroed(sizeof *launch);
    launch->number = process->launches;
    launch->kernel = &source->handle->state->kernel;
    launch->arguments_known = source->is_known;
    call_retain(process, &launch->call, call);
    read_geometry(launch, call);
    for (size_t i = 0; i < source->count; i++)
        copy_argument(process, array_push(&launch->arguments), argument_at(source, i), !source->is_packed);
    return launch;
}

static void launch_free(struct launch *launch)
{
    if (!launch)
        return;
    array_each (argument, &launch->arguments) {
        free(argument->value);
        array_free(&argument->pointers);
    }
    array_free(&launch->arguments);
    call_release(&launch->call);
    free(launch);
}

/* The earliest launch that is not known to have completed stays: it is the first that could have faulted. */
static struct host_pointer *watch(struct process *process, const struct kernel *kernel, const struct queue *queue,
                                  size_t index, size_t offset)
{
    uint64_t key = hash_pair((uintptr_t)kernel, (uint64_t)index << 32 | offset);
    struct watched_pointer *watched = map_get(&process->state->host_pointers, key);
    if (!watched) {
        map_put(&process->state->host_pointers, key, watched = allocate_zeroed(sizeof *watched));
        *array_push(&process->host_pointers) = &watched->pointer;
    }
    watched->pointer.count++;
    if (watched->queue && !queue_has_completed(watched->queue, watched->pointer.launch->call.ended))
        return NULL;
    watched->queue = queue;
    return &watched->pointer;
}

static void find_host_pointers(struct process *process, const struct call *call, const struct argument_source *source,
                               const struct queue *queue)
{
    for (size_t index = 0; index < source->count; index++) {
        struct raw_argument raw = argument_at(source, index);
        /* OpenCL's handles are host addresses, and its kernels take pointers as SVM arguments only. */
        if (!source->is_packed && raw.kind != ARGUMENT_SVM)
            continue;
        for (size_t offset = raw.alignment; offset + sizeof(uint64_t) <= raw.value.size; offset += sizeof(uint64_t)) {
            uint64_t word = word_at(raw.value, offset);
            const struct allocation *target = memory_at(process, word);
            struct host_pointer *pointer = target && target->kind == MEMORY_HOST
                                               ? watch(process, &source->handle->state->kernel, queue, index, offset)
                                               : NULL;
            if (!pointer)
                continue;
            launch_free((struct launch *)pointer->launch);
            pointer->launch = launch_copy(process, call, source);
            pointer->index = (unsigned)index;
            pointer->pointer = (struct argument_pointer){(uint32_t)offset, word, *target};
            pointer->is_whole_argument = raw.size == sizeof word;
        }
    }
}

void launch_runs(struct process *process, const struct call *call, const struct kernel_handle *handle,
                 struct queue *queue)
{
    struct kernel_state *state = handle->state;
    struct argument_source source = source_of(handle, call);
    process->launches++;
    if (state->kernel.launches++ == 0)
        state->kernel.first = launch_copy(process, call, &source);
    if (state->build)
        state->build->launches++;
    if (!process->state->has_faulted)
        find_host_pointers(process, call, &source, queue);
}

void launch_call_ends(struct process *process, struct thread *thread, struct frame *frame, struct subject *subject)
{
    struct call *call = &frame->call;
    struct kernel_handle *handle = kernel_handle_of(process, call->api, record_number(call->inputs, FIELD_KERNEL));
    subject->build = handle->state->build;
    subject->symbol = call->kernel_name = handle->state->kernel.name;
    if (!call->returned || call->failed) {
        struct argument_source source = source_of(handle, call);
        process->launches++;
        if (!call->returned || failure_is_new(process, call, subject))
            subject->launch = launch_copy(process, call, &source);
        return;
    }
    struct queue *queue = queue_of(process, thread, frame);
    if (queue_capture(queue))
        graph_capture_launch(queue_capture(queue), handle->state, call->inputs);
    else
        launch_runs(process, call, handle, queue);
}

void launches_finish(struct process *process)
{
    map_each (entry, &process->state->host_pointers) {
        struct watched_pointer *watched = entry->value;
        watched->pointer.completed = queue_has_completed(watched->queue, watched->pointer.launch->call.ended);
    }
}
