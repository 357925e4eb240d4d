/*
 * Where every thunk arrives. Nearly all calls of a GPU program are trivial queries, launches, clSetKernelArg, or take
 * nothing but numbers. Their plain cases have short ways. Invariant: a short way's records read as the long one's.
 */
#include "shim/call/kernels.h"
#include "shim/call/short_way.h"
#include "shim/host/address_map.h"
#include "shim/host/peek.h"

enum {
    LONGEST_PLAIN_ARGUMENT = 128
};

static inline uintptr_t call_with_registers(const struct binding *binding, const struct arrival *arrival)
{
    const uintptr_t *in = arrival->registers;
    return ((uintptr_t(*)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t))binding->real)(
        in[0], in[1], in[2], in[3], in[4], in[5]);
}

SHORT_WAY static uintptr_t set_argument(struct binding *binding, const struct arrival *arrival)
{
    uintptr_t kernel = arrival->registers[0], index = arrival->registers[1];
    uintptr_t size = arrival->registers[2], value = arrival->registers[3];
    if (size > LONGEST_PLAIN_ARGUMENT || !short_way_begin(binding))
        return dispatch_call(binding, arrival, 0);
    uint8_t *room = in_place_room(ROOM_FOR_NUMBERS + LONGEST_PLAIN_ARGUMENT);
    if (!room || !peek_is_in_live_frames(value, size) || !address_map_knows_words((const uint8_t *)value, size))
        return short_way_give_up(binding, arrival, 0);
    struct record_writer record = short_way_entry(binding, room, ROOM_FOR_NUMBERS + LONGEST_PLAIN_ARGUMENT);
    record_put_number(&record, FIELD_KERNEL, kernel);
    record_put_number(&record, FIELD_INDEX, (uint32_t)index);
    record_put_number(&record, FIELD_SIZE, size);
    uint8_t *copy = record_reserve_bytes(&record, FIELD_DATA, size);
    if (!copy)
        return short_way_give_up(binding, arrival, 0);
    copy_small(copy, (const void *)value, size);
    in_place_commit(&record, clock_tick(), true);
    unsigned generation = short_way_enter(binding, arrival);
    uintptr_t result =
        ((uintptr_t(*)(uintptr_t, uintptr_t, uintptr_t, uintptr_t))binding->real)(kernel, index, size, value);
    return short_way_finish(binding, arrival, generation, result, 0);
}

SHORT_WAY static uintptr_t pass_numbers(struct binding *binding, const struct arrival *arrival)
{
    if (!short_way_begin(binding))
        return dispatch_call(binding, arrival, 0);
    uint8_t *room = in_place_room(ROOM_FOR_NUMBERS);
    if (!room)
        return short_way_give_up(binding, arrival, 0);
    struct record_writer record = short_way_entry(binding, room, ROOM_FOR_NUMBERS);
    for (unsigned i = 0; i < binding->input_count; i++) {
        enum field field = binding->fields[i];
        uintptr_t number = binding->int_places >> i & 1 ? (uint32_t)arrival->registers[i] : arrival->registers[i];
        if ((field == FIELD_TO || field == FIELD_FROM) && !address_map_knows(number))
            return short_way_give_up(binding, arrival, 0);
        if (field != FIELD_NONE)
            record_put_number(&record, field, number);
    }
    in_place_commit(&record, clock_tick(), true);
    unsigned generation = short_way_enter(binding, arrival);
    uintptr_t result = call_with_registers(binding, arrival);
    return short_way_finish(binding, arrival, generation, result, clock_tick());
}

/* The CUDA runtime asks for a kernel's function before many a launch, and gets the answer that it got before. */
SHORT_WAY static uintptr_t get_function(struct binding *binding, const struct arrival *arrival)
{
    uintptr_t result = call_with_registers(binding, arrival), answer = arrival->registers[0];
    const struct kernel *kernel = kernels_find_recent(arrival->registers[1]);
    if ((int32_t)result || !kernel || !peek_is_in_live_frames(answer, sizeof answer) ||
        kernels_find_recent(*(const uintptr_t *)answer) != kernel)
        dispatch_record_afterwards(binding, arrival, (int32_t)result);
    return result;
}

static inline uintptr_t query(struct binding *binding, const struct arrival *arrival)
{
    uintptr_t result = call_with_registers(binding, arrival);
    if (UNLIKELY((int32_t)result))
        dispatch_record_afterwards(binding, arrival, (int32_t)result);
    return result;
}

SHORT_WAY static uintptr_t choose_way(struct binding *binding, const struct arrival *arrival)
{
    enum way way = binding->way;
    return way == WAY_SET_ARGUMENT   ? set_argument(binding, arrival)
           : way == WAY_NUMBERS      ? pass_numbers(binding, arrival)
           : way == WAY_GET_FUNCTION ? get_function(binding, arrival)
           : way == WAY_LONG         ? dispatch_call(binding, arrival, 0)
                                     : short_launch(binding, arrival);
}

SHORT_WAY uintptr_t call_dispatch(unsigned index, const struct arrival *arrival)
{
    struct binding *binding = &bindings[index];
    return UNLIKELY(binding->way != WAY_QUERY) ? choose_way(binding, arrival) : query(binding, arrival);
}
