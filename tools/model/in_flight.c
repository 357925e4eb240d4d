/* Gathering the candidates for a fault from the streams' windows, and comparing each with its kernel's other launches.
 */
#include "tools/model/flight.h"
#include "tools/support/text.h"

/* What is known of a group of recent launches: those of a kernel, its twins, or one of its arguments. */
struct group {
    unsigned count, completed;
};

struct survey {
    const struct process *process;
    uint64_t position; /* launches that began later are no candidates */
    struct map groups;
    ARRAY(const struct allocation *) globals;
};

static struct group *group_of(struct survey *survey, uint64_t key)
{
    struct group *group = map_get(&survey->groups, key);
    if (!group)
        map_put(&survey->groups, key, group = allocate_zeroed(sizeof *group));
    return group;
}

static bool is_bad(const struct allocation *target, uint64_t position)
{
    return target->kind == MEMORY_HOST || (is_stale_at(target, position) && !target->freed_in_stream);
}

/* The launches of a kernel that have a good, or a bad, pointer in one word of one argument. */
static uint64_t slot_key(const struct flight *flight, size_t index, size_t offset, bool bad)
{
    return hash_pair((uintptr_t)flight->state + bad, (uint64_t)index << 32 | offset);
}

static const struct allocation *target_of(const struct survey *survey, const struct flight *flight, uint64_t word)
{
    const struct allocation *object =
        flight->call.api == API_OPENCL ? memory_when(survey->process, word, true, flight->call.began) : NULL;
    return object && is_object(object->kind) ? object : memory_when(survey->process, word, false, flight->call.began);
}

/* Twins have the same kernel, geometry and scalars, whatever memory they work on. */
static uint64_t twin_key(const struct survey *survey, const struct flight *flight)
{
    uint64_t key = ~(uintptr_t)flight->state;
    record_each (value, flight->call.inputs) {
        if (value.field >= FIELD_GRID && value.field <= FIELD_SHARED)
            key = hash_pair(key, value.number);
    }
    struct argument_cursor cursor = {.flight = flight};
    for (struct raw_argument raw; flight_next_argument(&cursor, &raw);) {
        /* A larger argument is a structure, whose padding differs from one launch to the next. */
        if (raw.value.size < sizeof(uint64_t) ||
            (raw.value.size == sizeof(uint64_t) && !target_of(survey, flight, word_at(raw.value, 0))))
            key = hash_pair(key, hash_bytes(raw.value.data, raw.value.size));
    }
    return key;
}

static bool is_finished(const struct queue *queue, const struct flight *flight)
{
    return flight->is_done || queue_has_completed(queue, flight->call.ended);
}

static void count_in(struct survey *survey, uint64_t key, bool completed)
{
    struct group *group = group_of(survey, key);
    group->count++;
    group->completed += completed;
}

static void survey_flight(struct survey *survey, const struct flight *flight, bool completed)
{
    count_in(survey, (uintptr_t)flight->state, completed);
    count_in(survey, twin_key(survey, flight), completed);
    struct argument_cursor cursor = {.flight = flight};
    for (struct raw_argument raw; flight_next_argument(&cursor, &raw);) {
        for (size_t offset = raw.first_word; offset + sizeof(uint64_t) <= raw.value.size; offset += sizeof(uint64_t)) {
            const struct allocation *target = target_of(survey, flight, word_at(raw.value, offset));
            if (target)
                count_in(survey, slot_key(flight, cursor.count - 1, offset, is_bad(target, flight->call.began)),
                         completed);
        }
    }
}

static void consider(struct candidate *candidate, struct bad_pointer pointer, int argument)
{
    pointer.argument = argument;
    const struct bad_pointer *best = &candidate->bad_pointer;
    if (pointer.route > best->route || (pointer.route == best->route && pointer.is_unusual > best->is_unusual))
        candidate->bad_pointer = pointer;
}

/* A word that was just as bad in a launch that completed is padding, an unused field or an integer. */
static void find_bad_pointers(struct survey *survey, const struct flight *flight, struct candidate *candidate)
{
    const struct launch *launch = candidate->launch;
    uint64_t then = launch->call.began;
    struct bad_pointer planted;
    array_each (argument, &launch->arguments) {
        int index = (int)(argument - launch->arguments.items);
        array_each (pointer, &argument->pointers) {
            const struct group *good = group_of(survey, slot_key(flight, (size_t)index, pointer->offset, false));
            const struct group *bad = group_of(survey, slot_key(flight, (size_t)index, pointer->offset, true));
            struct bad_pointer direct = {
                .route = argument->size == sizeof(uint64_t) ? ROUTE_ARGUMENT : ROUTE_MEMBER,
                .address = pointer->address,
                .target = pointer->target,
                .offset = pointer->offset,
                .is_unusual = good->count > bad->count,
            };
            if (is_bad(&pointer->target, then) && !bad->completed)
                consider(candidate, direct, index);
            else if (planted_find_bad(survey->process, pointer->address, then, &planted))
                consider(candidate, planted, index);
        }
    }
    array_each (global, &survey->globals) {
        if ((*global)->build == launch->kernel->build &&
            planted_find_bad(survey->process, (*global)->address, then, &planted))
            consider(candidate, planted, -1);
    }
}

static struct candidate examine(struct survey *survey, const struct flight *flight)
{
    const struct group *kin = group_of(survey, (uintptr_t)flight->state),
                       *twins = group_of(survey, twin_key(survey, flight));
    struct candidate candidate = {
        .launch = flight_expand(survey->process, flight),
        .wild_argument = -1,
        .kernel_completed_before = kin->completed || flight->state->kernel.launches > kin->count,
        .twin_completed = twins->completed,
        .twins = twins->count,
        .kin = kin->count,
    };
    find_bad_pointers(survey, flight, &candidate);
    array_each (argument, &candidate.launch->arguments) {
        size_t index = (size_t)(argument - candidate.launch->arguments.items);
        bool points_nowhere = argument->size == sizeof(uint64_t) && !argument->pointers.count;
        if (points_nowhere && candidate.wild_argument < 0 &&
            group_of(survey, slot_key(flight, index, 0, false))->count * 2 > kin->count)
            candidate.wild_argument = (int)index;
    }
    return candidate;
}

static void add_stream(struct survey *survey, struct in_flight *in_flight, const struct queue *queue)
{
    const struct flight *first = NULL;
    struct busy_stream stream = {queue->handle,
                                 queue_has_completed(queue, queue->forgotten_until) ? 0 : queue->forgotten, false};
    for (size_t index = 0; index < queue->flights.count; index++) {
        const struct flight *flight = queue_flight(queue, index);
        if (is_finished(queue, flight) || flight->call.began > survey->position)
            continue;
        if (!first) {
            first = flight;
            stream.is_exact = flight->mark && survey->process->state->marks_are_current && !queue->is_out_of_order &&
                              !stream.forgotten;
        }
        if (stream.is_exact && flight->call.number != first->call.number)
            break;
        struct candidate *candidate = array_push(&in_flight->candidates);
        *candidate = examine(survey, flight);
        candidate->stream = (unsigned)in_flight->streams.count;
    }
    if (first)
        *array_push(&in_flight->streams) = stream;
}

static void note_global(void *context, const struct allocation *allocation)
{
    struct survey *survey = context;
    if (allocation->kind == MEMORY_GLOBAL)
        *array_push(&survey->globals) = allocation;
}

void in_flight_note(struct process *process, uint64_t reporter, uint64_t position)
{
    const struct process_state *state = process->state;
    struct in_flight *in_flight = *array_push(&process->in_flight) = allocate_zeroed(sizeof *in_flight);
    in_flight->call = reporter;
    if (!any_queue_is_busy(process) || (!reporter && state->has_faulted))
        return;

    struct survey survey = {.process = process, .position = position};
    ranges_each(state->allocations, note_global, &survey);
    array_each (queue, &state->queue_list) {
        for (size_t index = 0; index < (*queue)->flights.count; index++)
            survey_flight(&survey, queue_flight(*queue, index), is_finished(*queue, queue_flight(*queue, index)));
    }
    array_each (queue, &state->queue_list)
        add_stream(&survey, in_flight, *queue);
    map_each (entry, &survey.groups)
        free(entry->value);
    map_free(&survey.groups);
    array_free(&survey.globals);
}
