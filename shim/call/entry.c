/*
 * Where every thunk arrives. clSetKernelArg takes a driver a few nanoseconds, and most calls of an OpenCL program are
 * this one, so its plain case has a short way here. Invariant: that writes the records that the long way would.
 */
#include "shim/call/binding.h"
#include "shim/call/dispatch.h"
#include "shim/call/nesting.h"
#include "shim/hook/hook.h"
#include "shim/host/address_map.h"
#include "shim/host/peek.h"
#include "shim/record/in_place.h"
#include "shim/record/settings.h"

enum {
    LONGEST_PLAIN_ARGUMENT = 128,
    ARGUMENT_RECORD_SIZE = LONGEST_PLAIN_ARGUMENT + 64,
};

static inline uintptr_t set_argument(struct binding *binding, const uintptr_t *registers, const void *caller,
                                     uint8_t *room)
{
    uintptr_t kernel = registers[0], index = registers[1], size = registers[2], value = registers[3];
    struct record_writer record = record_begin(RECORD_ENTER, room, ARGUMENT_RECORD_SIZE);
    record_put_number(&record, FIELD_CALL, (uint64_t)(binding - bindings));
    record_put_number(&record, FIELD_KERNEL, kernel);
    record_put_number(&record, FIELD_INDEX, (uint32_t)index);
    record_put_number(&record, FIELD_SIZE, size);
    uint8_t *copy = record_reserve_bytes(&record, FIELD_DATA, size);
    if (copy)
        copy_small(copy, (const void *)value, size);
    in_place_commit(&record, clock_tick(), true);
    nesting.frames[0] = (uintptr_t)registers;
    nesting.calls[0] = (uint16_t)(binding - bindings);
    nesting.depth = 1;
    unsigned generation = recorder_generation;
    this_thread.busy = false;

    uintptr_t result =
        ((uintptr_t(*)(uintptr_t, uintptr_t, uintptr_t, uintptr_t))binding->real)(kernel, index, size, value);

    hook_settle();
    this_thread.busy = true;
    if (generation == recorder_generation && ((int32_t)result || !in_place_exit(0)))
        dispatch_record_exit(binding, registers, caller, (int32_t)result);
    nesting.depth = 0;
    this_thread.busy = false;
    return result;
}

/* Leaves the thread busy, and gives the room for the entry, if the call is a plain case. */
static inline uint8_t *begin_plain_argument(const struct binding *binding, uintptr_t size, uintptr_t value)
{
    if (this_thread.busy || nesting.depth || settings.capture || size > LONGEST_PLAIN_ARGUMENT ||
        !peek_is_in_live_frames(value, size) ||
        __atomic_load_n(&binding->defined_in, __ATOMIC_ACQUIRE) != recorder_generation)
        return NULL;
    hook_settle();
    this_thread.busy = true;
    uint64_t word = 0;
    if (size == sizeof word)
        memcpy(&word, (const void *)value, sizeof word);
    uint8_t *room = !word || address_map_knows(word) ? in_place_room(ARGUMENT_RECORD_SIZE) : NULL;
    this_thread.busy = room != NULL;
    return room;
}

uintptr_t call_dispatch(unsigned index, const uintptr_t *registers, const uintptr_t *stack, const void *caller)
{
    struct binding *binding = &bindings[index];
    uint8_t *room = binding->sets_argument ? begin_plain_argument(binding, registers[2], registers[3]) : NULL;
    return room ? set_argument(binding, registers, caller, room) : dispatch_call(binding, registers, stack, caller);
}
