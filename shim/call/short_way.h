/* The steps that the short ways share: inline, and calling nothing in the usual case. Private to this folder. */
#pragma once

#include "shim/call/binding.h"
#include "shim/call/dispatch.h"
#include "shim/call/nesting.h"
#include "shim/hook/hook.h"
#include "shim/record/in_place.h"

#define SHORT_WAY HOT_CODE __attribute__((noinline, flatten))

enum {
    ROOM_FOR_NUMBERS = 128
};

/* Leaves the thread busy if the call may be recorded in place. */
static inline bool short_way_begin(const struct binding *binding)
{
    if (UNLIKELY(this_thread.busy || nesting.depth || hook_is_unsettled ||
                 __atomic_load_n(&store_wants_restating, __ATOMIC_RELAXED) ||
                 __atomic_load_n(&binding->defined_in, __ATOMIC_ACQUIRE) != recorder_generation))
        return false;
    return this_thread.busy = true;
}

/* After short_way_begin(), with nothing committed. The fingerprint is that of dispatch_call(). */
__attribute__((noinline, unused)) static uintptr_t
short_way_give_up(struct binding *binding, const struct arrival *arrival, uint64_t fingerprint)
{
    this_thread.busy = false;
    return dispatch_call(binding, arrival, fingerprint);
}

static inline struct record_writer short_way_entry(const struct binding *binding, uint8_t *room, size_t size)
{
    struct record_writer record = record_begin(RECORD_ENTER, room, size);
    record_put_number(&record, FIELD_CALL, binding->index);
    return record;
}

/* With the entry committed. Returns the recorder's generation, for short_way_finish(). */
static inline unsigned short_way_enter(const struct binding *binding, const struct arrival *arrival)
{
    nesting.frames[0] = (uintptr_t)arrival;
    nesting.calls[0] = binding->index;
    nesting.depth = 1;
    this_thread.busy = false;
    return recorder_generation;
}

/* With a `now` of 0, the exit has the entry's time. */
static inline uintptr_t short_way_finish(struct binding *binding, const struct arrival *arrival, unsigned generation,
                                         uintptr_t result, uint64_t now)
{
    if (UNLIKELY(hook_is_unsettled))
        hook_settle();
    this_thread.busy = true;
    /* If the call forked and this is the child, the entry is in the parent's trace. */
    if (LIKELY(generation == recorder_generation) && UNLIKELY((int32_t)result || !in_place_exit(now)))
        dispatch_record_exit(binding, arrival, (int32_t)result);
    nesting.depth = 0;
    this_thread.busy = false;
    return result;
}

/* cuLaunchKernel and cuLaunchKernelEx. */
uintptr_t short_launch(struct binding *binding, const struct arrival *arrival);
