/*
 * Where every thunk arrives. Nearly all calls of a GPU program are one of three: a trivial query, clSetKernelArg or
 * cuLaunchKernel. Their plain cases have short ways here. Invariant: a short way writes the records that the long one
 * would.
 */
#include "shim/call/binding.h"
#include "shim/call/dispatch.h"
#include "shim/call/kernels.h"
#include "shim/call/nesting.h"
#include "shim/call/repeats.h"
#include "shim/hook/hook.h"
#include "shim/host/address_map.h"
#include "shim/host/peek.h"
#include "shim/record/in_place.h"
#include "shim/record/settings.h"

enum {
    LONGEST_PLAIN_ARGUMENT = 128,
    ROOM_FOR_NUMBERS = 128,
};

/* cuLaunchKernel's parameters. */
enum {
    LAUNCH_KERNEL = 0,
    LAUNCH_GRID = 1,
    LAUNCH_SHARED = 7,
    LAUNCH_STREAM = 8,
    LAUNCH_LIST = 9,
    LAUNCH_EXTRA = 10,
};

typedef uintptr_t word;

struct arrival {
    struct binding *binding;
    const word *registers, *stack;
    const void *caller;
};

static inline word argument(struct arrival call, unsigned index)
{
    return index < REGISTER_ARGUMENTS ? call.registers[index] : call.stack[index - REGISTER_ARGUMENTS];
}

static inline word take_long_way(struct arrival call)
{
    return dispatch_call(call.binding, call.registers, call.stack, call.caller);
}

/* Leaves the thread busy if the call may be recorded in place. */
static inline bool begin_plain(const struct binding *binding)
{
    if (this_thread.busy || nesting.depth || settings.capture || settings.blame ||
        __atomic_load_n(&store_wants_restating, __ATOMIC_RELAXED) ||
        __atomic_load_n(&binding->defined_in, __ATOMIC_ACQUIRE) != recorder_generation)
        return false;
    hook_settle();
    return this_thread.busy = true;
}

static inline word give_up(struct arrival call)
{
    this_thread.busy = false;
    return take_long_way(call);
}

static inline unsigned commit_entry(struct arrival call, const struct record_writer *record)
{
    in_place_commit(record, clock_tick(), true);
    nesting.frames[0] = (uintptr_t)call.registers;
    nesting.calls[0] = (uint16_t)(call.binding - bindings);
    nesting.depth = 1;
    this_thread.busy = false;
    return recorder_generation;
}

static inline word finish(struct arrival call, unsigned generation, word result, uint64_t now)
{
    hook_settle();
    this_thread.busy = true;
    if (generation == recorder_generation && ((int32_t)result || !in_place_exit(now)))
        dispatch_record_exit(call.binding, call.registers, call.stack, call.caller, (int32_t)result);
    nesting.depth = 0;
    this_thread.busy = false;
    return result;
}

static inline bool copy_from_stack(uint8_t *copy, uintptr_t address, size_t size)
{
    if (!copy || !peek_is_in_live_frames(address, size))
        return false;
    copy_small(copy, (const void *)address, size);
    return true;
}

/* A word that is new to the address map takes the long way once. */
static inline bool are_known(const uint8_t *words, size_t size)
{
    for (uint64_t at = 0, value; at + sizeof value <= size; at += sizeof value) {
        memcpy(&value, words + at, sizeof value);
        if (address_map_may_point(value) && !address_map_knows(value))
            return false;
    }
    return true;
}

__attribute__((noinline)) static word set_argument(struct binding *binding, const word *registers, const word *stack,
                                                   const void *caller)
{
    struct arrival call = {binding, registers, stack, caller};
    word kernel = registers[0], index = registers[1], size = registers[2], value = registers[3];
    if (size > LONGEST_PLAIN_ARGUMENT || !begin_plain(binding))
        return take_long_way(call);
    uint8_t *room = in_place_room(ROOM_FOR_NUMBERS + LONGEST_PLAIN_ARGUMENT);
    if (!room)
        return give_up(call);
    struct record_writer record = record_begin(RECORD_ENTER, room, ROOM_FOR_NUMBERS + LONGEST_PLAIN_ARGUMENT);
    record_put_number(&record, FIELD_CALL, (uint64_t)(binding - bindings));
    record_put_number(&record, FIELD_KERNEL, kernel);
    record_put_number(&record, FIELD_INDEX, (uint32_t)index);
    record_put_number(&record, FIELD_SIZE, size);
    uint8_t *copy = record_reserve_bytes(&record, FIELD_DATA, size);
    if (!copy_from_stack(copy, value, size) || !are_known(copy, size))
        return give_up(call);
    unsigned generation = commit_entry(call, &record);
    return finish(call, generation, ((word(*)(word, word, word, word))binding->real)(kernel, index, size, value), 0);
}

static inline bool put_launch_arguments(struct record_writer *record, const struct kernel_layout *layout, word list)
{
    uint8_t *packed = record_reserve_bytes(record, FIELD_ARGUMENTS, layout->size);
    if (!packed || !peek_is_in_live_frames(list, layout->count * sizeof list))
        return false;
    uint32_t end = 0;
    for (unsigned i = 0; i < layout->count; i++) {
        struct image_parameter parameter = layout->parameters[i];
        if (parameter.offset < end ||
            !copy_from_stack(packed + parameter.offset, ((const word *)list)[i], parameter.size))
            return false;
        for (; end < parameter.offset; end++)
            packed[end] = 0;
        end += parameter.size;
    }
    uint64_t hash = record->at - record->start >= SHORTEST_REPEAT ? repeat_hash(record) : 0;
    return hash ? repeat_shorten(record, hash) || (are_known(packed, layout->size) && !repeat_is_due(hash))
                : are_known(packed, layout->size);
}

__attribute__((noinline)) static word launch(struct binding *binding, const word *registers, const word *stack,
                                             const void *caller)
{
    struct arrival call = {binding, registers, stack, caller};
    if (!begin_plain(binding))
        return take_long_way(call);
    const struct kernel *kernel = kernels_find_recent(argument(call, LAUNCH_KERNEL));
    const struct kernel_layout *layout = kernel ? __atomic_load_n(&kernel->layout, __ATOMIC_ACQUIRE) : NULL;
    uint8_t *room = layout && __atomic_load_n(&kernel->was_launched, __ATOMIC_RELAXED)
                        ? in_place_room((size_t)ROOM_FOR_NUMBERS + layout->size)
                        : NULL;
    if (!room)
        return give_up(call);

    struct record_writer record = record_begin(RECORD_ENTER, room, (size_t)ROOM_FOR_NUMBERS + layout->size);
    record_put_number(&record, FIELD_CALL, (uint64_t)(binding - bindings));
    record_put_number(&record, FIELD_KERNEL, argument(call, LAUNCH_KERNEL));
    for (unsigned i = LAUNCH_GRID; i <= LAUNCH_SHARED; i++)
        record_put_number(&record, binding->fields[i], (uint32_t)argument(call, i));
    record_put_number(&record, FIELD_STREAM, argument(call, LAUNCH_STREAM));
    if (!put_launch_arguments(&record, layout, argument(call, LAUNCH_LIST)))
        return give_up(call);
    unsigned generation = commit_entry(call, &record);
    word result = ((word(*)(word, word, word, word, word, word, word, word, word, word, word))binding->real)(
        argument(call, 0), argument(call, 1), argument(call, 2), argument(call, 3), argument(call, 4),
        argument(call, 5), argument(call, 6), argument(call, 7), argument(call, 8), argument(call, 9),
        argument(call, LAUNCH_EXTRA));
    return finish(call, generation, result, clock_tick());
}

__attribute__((noinline)) static word query(struct binding *binding, const word *in, const word *stack,
                                            const void *caller)
{
    word result =
        ((word(*)(word, word, word, word, word, word))binding->real)(in[0], in[1], in[2], in[3], in[4], in[5]);
    if ((int32_t)result)
        dispatch_record_failed_query(binding, in, stack, caller, (int32_t)result);
    return result;
}

uintptr_t call_dispatch(unsigned index, const uintptr_t *registers, const uintptr_t *stack, const void *caller)
{
    struct binding *binding = &bindings[index];
    switch (binding->way) {
    case WAY_QUERY:
        return query(binding, registers, stack, caller);
    case WAY_SET_ARGUMENT:
        return set_argument(binding, registers, stack, caller);
    case WAY_LAUNCH:
        return launch(binding, registers, stack, caller);
    default:
        return dispatch_call(binding, registers, stack, caller);
    }
}
