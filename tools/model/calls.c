/* Pairing each call's entry with its exit, and handing the finished call to the parts of the model that it changes. */
#include "tools/model/state.h"
#include "tools/support/text.h"

void calls_read_definition(struct process *process, struct bytes fields)
{
    struct definition *definition = allocate_zeroed(sizeof *definition);
    definition->name = string_copy(record_find(fields, FIELD_NAME).bytes);
    definition->info = call_find(definition->name);
    uint64_t api = definition->info ? definition->info->api : record_number(fields, FIELD_API);
    definition->api = api < API_COUNT ? (enum api)api : API_NONE;
    definition->provider = library_at(process, record_number(fields, FIELD_ADDRESS));
    definition->uses_thread_stream = call_uses_thread_stream(definition->name);
    map_put(&process->state->definitions, record_number(fields, FIELD_ID), definition);
}

static struct thread *thread_of(struct process_state *state, uint32_t id)
{
    if (state->last_thread && state->last_thread->id == id)
        return state->last_thread;
    struct thread *thread = map_get(&state->threads, id);
    if (!thread) {
        thread = allocate_zeroed(sizeof *thread);
        thread->id = id;
        map_put(&state->threads, id, thread);
    }
    return state->last_thread = thread;
}

struct frame *innermost_frame(struct process *process, uint32_t id)
{
    struct thread *thread = thread_of(process->state, id);
    return thread->depth ? thread->frames[thread->depth - 1] : NULL;
}

static void show(const struct process *process, const struct call *call)
{
    const struct model_observer *observer = process->state->observer;
    if (!observer->call)
        return;
    struct call shown;
    call_retain(process, &shown, call);
    observer->call(observer->context, process, &shown);
    call_release(&shown);
}

static struct frame *pop_frame(struct process *process, struct thread *thread)
{
    struct frame *frame = thread->frames[--thread->depth];
    process->state->open_launches -= action_launches(frame->call.action);
    return frame;
}

/* Calls at this depth or deeper never returned: an exception or a longjmp left them. */
static void abandon_from(struct process *process, struct thread *thread, uint64_t depth)
{
    while (thread->depth && thread->frames[thread->depth - 1]->depth >= depth)
        show(process, &pop_frame(process, thread)->call);
}

static void copy_inputs(struct frame *frame, struct bytes fields)
{
    if (frame->inputs.capacity < fields.size) {
        frame->inputs.count = 0;
        array_extend(&frame->inputs, fields.size);
    }
    if (fields.size)
        memcpy(frame->inputs.items, fields.data, fields.size);
    frame->call.inputs = (struct bytes){frame->inputs.items, fields.size};
}

/* The writer puts these fields first, and leaves out one whose value is 0. */
static uint64_t take_leading(struct bytes *fields, enum field field)
{
    struct value value;
    return fields->size && fields->data[0] == field && record_next_value(fields, &value) ? value.number : 0;
}

void calls_read_entry(struct process *process, const struct event *event)
{
    static struct definition lost = {.name = "(unknown call)"};
    struct process_state *state = process->state;
    struct thread *thread = thread_of(state, event->thread);
    struct bytes fields = event->fields;
    uint64_t depth = take_leading(&fields, FIELD_DEPTH);
    if (depth >= DEEPEST_CALL) {
        chunk_passes_limit(state->stream, event->chunk, DEEPEST_CALL, "levels of nested calls");
        return;
    }
    abandon_from(process, thread, depth);
    struct definition *definition = map_get(&state->definitions, take_leading(&fields, FIELD_CALL));
    definition = definition ? definition : &lost;

    if (!thread->frames[thread->depth])
        thread->frames[thread->depth] = allocate_zeroed(sizeof(struct frame));
    struct frame *frame = thread->frames[thread->depth];
    frame->definition = definition;
    frame->depth = (uint32_t)depth;
    frame->journal = event->journal;
    frame->build = NULL;
    frame->call = (struct call){
        .number = ++process->calls,
        .name = definition->name,
        .info = definition->info,
        .api = definition->api,
        .action = definition->info ? definition->info->action : ACTION_OTHER,
        .provider = definition->provider,
        .thread = event->thread,
        .parent = thread->depth ? thread->frames[thread->depth - 1]->call.number : 0,
        .began = state->position,
        .ended = UINT64_MAX,
        .began_ns = merge_nanoseconds(state->merge, event->tick),
    };
    copy_inputs(frame, fields);
    thread->depth++;
    state->open_launches += action_launches(frame->call.action);
    if (action_concerns_programs(frame->call.action))
        program_call_begins(process, frame);
}

static struct subject apply(struct process *process, struct thread *thread, struct frame *frame)
{
    struct subject subject = {0};
    enum action action = frame->call.action;
    if (action == ACTION_LAUNCH)
        launch_call_ends(process, thread, frame, &subject);
    else if (action_concerns_programs(action))
        program_call_ends(process, frame, &subject);
    else if (action_concerns_graphs(action))
        graph_call_ends(process, thread, frame);
    else if (action_concerns_kernels(action))
        kernel_call_ends(process, frame, &subject);
    if (frame->call.api == API_OFFLOAD)
        offload_call_ends(process, &frame->call);
    if (frame->call.api == API_HIP)
        registration_call_ends(process, frame, &subject);
    misuse_check_call(process, &frame->call);
    if (process->state->pending_fault.reporter)
        pending_fault_call_ends(process, &frame->call);
    if (frame->call.returned && frame->call.status == 0 && action != ACTION_SET_ARGUMENT) {
        memory_call_ends(process, &frame->call, &subject);
        queue_call_ends(process, thread, frame);
    }
    return subject;
}

void calls_read_exit(struct process *process, const struct event *event)
{
    struct process_state *state = process->state;
    struct thread *thread = thread_of(state, event->thread);
    struct bytes fields = event->fields;
    uint64_t depth = take_leading(&fields, FIELD_DEPTH);
    if (depth >= DEEPEST_CALL)
        return;
    abandon_from(process, thread, depth + 1);
    if (!thread->depth || thread->frames[thread->depth - 1]->depth != depth)
        return;

    struct frame *frame = pop_frame(process, thread);
    struct call *call = &frame->call;
    call->returned = true;
    call->status = (int32_t)take_leading(&fields, FIELD_STATUS);
    call->failed = call->status && status_is_failure(call->api, call->status);
    call->outputs = fields;
    call->ended = state->position;
    call->ended_ns = merge_nanoseconds(state->merge, event->tick);
    if (call->failed || (call->api == API_OPENCL && call->action == ACTION_OTHER))
        fault_call_ends(process, call);

    struct subject subject = apply(process, thread, frame);
    if (call->failed || call->outputs.size)
        refusal_call_ends(process, thread, call, &subject);
    if (call->failed) {
        failure_add(process, call, &subject);
    } else {
        process->last_success[call->action] = state->position;
        failure_note_success(process, call, subject.symbol);
    }
    show(process, call);
}

/* Without a gap, the call itself was read. */
void calls_read_held(struct process *process, struct bytes fields)
{
    if (!process->state->last_gap)
        return;
    struct call call = {.inputs = record_find(fields, FIELD_DATA).bytes,
                        .outputs = record_find(fields, FIELD_OUTPUT).bytes};
    take_leading(&call.inputs, FIELD_DEPTH);
    const struct definition *definition = map_get(&process->state->definitions, take_leading(&call.inputs, FIELD_CALL));
    if (!fields.size) {
        memory_drop_unconfirmed(process);
    } else if (definition && definition->info && action_allocates(definition->info->action)) {
        call.name = definition->name;
        call.info = definition->info;
        call.api = definition->api;
        call.action = definition->info->action;
        call.began = process->state->position;
        memory_restate(process, &call, (unsigned)record_number(fields, FIELD_COUNT));
    }
}

/* The exits of this journal's open calls may have been among the lost records. */
void calls_read_gap(struct process *process, uint32_t journal)
{
    process->state->last_gap = process->state->position;
    pending_fault_settle(process);
    queues_read_gap(process);
    map_each (entry, &process->state->threads) {
        struct thread *thread = entry->value;
        while (thread->depth && thread->frames[thread->depth - 1]->journal == journal)
            pop_frame(process, thread);
    }
}

static int compare_open_calls(const void *left, const void *right)
{
    uint64_t first = ((const struct open_call *)left)->call.began,
             second = ((const struct open_call *)right)->call.began;
    return first < second ? -1 : first > second;
}

void calls_finish(struct process *process, bool open_calls_are_real)
{
    map_each (entry, &process->state->threads) {
        struct thread *thread = entry->value;
        for (unsigned i = 0; i < thread->depth; i++) {
            struct subject subject = apply(process, thread, thread->frames[i]);
            show(process, &thread->frames[i]->call);
            if (!open_calls_are_real)
                continue;
            struct open_call *open = array_push(&process->open_calls);
            *open = (struct open_call){.build = subject.build, .launch = subject.launch};
            call_retain(process, &open->call, &thread->frames[i]->call);
        }
    }
    if (process->open_calls.count)
        qsort(process->open_calls.items, process->open_calls.count, sizeof(struct open_call), compare_open_calls);
}
