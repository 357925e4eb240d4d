/*
 * The short way of a CUDA launch. Invariant: a launch's fingerprint covers
 * all that its entry would hold, so a launch that repeats a defined one is never copied or encoded.
 */
#include <cuda.h>
#include <errno.h>

#include "shim/call/fingerprint.h"
#include "shim/call/launch_arguments.h"
#include "shim/call/repeats.h"
#include "shim/call/short_way.h"
#include "shim/host/address_map.h"
#include "shim/host/peek.h"

enum {
    AXES = 3,
    LARGEST_ARGUMENTS = LONGEST_REPEAT - ROOM_FOR_NUMBERS,
    MOST_ATTRIBUTES = 8,
};

struct launch {
    uintptr_t kernel, stream, list;
    uint32_t grid[AXES], block[AXES], shared;
    uint64_t attributes; /* the fingerprint of those that are recorded, or 0 if there are none */
};

static inline void read_plain(struct launch *launch, const struct arrival *call)
{
    *launch = (struct launch){
        .kernel = arrival_argument(call, 0),
        .grid = {arrival_argument(call, 1), arrival_argument(call, 2), arrival_argument(call, 3)},
        .block = {arrival_argument(call, 4), arrival_argument(call, 5), arrival_argument(call, 6)},
        .shared = arrival_argument(call, 7),
        .stream = arrival_argument(call, 8),
        .list = arrival_argument(call, 9),
    };
}

static inline uint64_t pair(uint32_t low, uint32_t high)
{
    return low | (uint64_t)high << 32;
}

static inline bool read_configured(struct launch *launch, const struct arrival *call)
{
    const CUlaunchConfig *config = (const CUlaunchConfig *)call->registers[0];
    if (!peek_is_in_live_frames((uintptr_t)config, sizeof *config) || config->numAttrs > MOST_ATTRIBUTES ||
        (config->numAttrs &&
         !peek_is_in_live_frames((uintptr_t)config->attrs, config->numAttrs * sizeof *config->attrs)))
        return false;
    *launch = (struct launch){
        .kernel = call->registers[1],
        .grid = {config->gridDimX, config->gridDimY, config->gridDimZ},
        .block = {config->blockDimX, config->blockDimY, config->blockDimZ},
        .shared = config->sharedMemBytes,
        .stream = (uintptr_t)config->hStream,
        .list = call->registers[2],
    };
    for (unsigned i = 0; i < config->numAttrs; i++) {
        const CUlaunchAttribute *attribute = &config->attrs[i];
        const CUlaunchAttributeValue *value = &attribute->value;
        uint64_t state = launch->attributes ?: FINGERPRINT_RIGHT;
        if (attribute->id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
            launch->attributes = fingerprint_add_pair(state, attribute->id, value->cooperative != 0);
        if (attribute->id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
            launch->attributes = fingerprint_add_pair(state, pair(attribute->id, value->clusterDim.x),
                                                      pair(value->clusterDim.y, value->clusterDim.z));
    }
    return true;
}

static inline uint64_t fingerprint_shape(const struct binding *binding, const struct launch *launch)
{
    uint64_t state = fingerprint_begin(launch->kernel, pair(binding->index, launch->shared));
    state =
        fingerprint_add_pair(state, pair(launch->grid[0], launch->grid[1]), pair(launch->grid[2], launch->block[0]));
    return fingerprint_add_pair(state, pair(launch->block[1], launch->block[2]), launch->stream) ^ launch->attributes;
}

__attribute__((noinline)) static bool probe(struct peek_hint *hint, uintptr_t address, size_t size)
{
    int program_errno = errno;
    bool is_readable = peek_is_readable_near(hint, address, size);
    errno = program_errno;
    return is_readable;
}

/* 0 unless they can all be read. A handle may be used again, but not with the same layout's address. */
static inline uint64_t fingerprint_arguments(uint64_t state, const struct kernel_layout *layout, uintptr_t list)
{
    struct live_frames frames = peek_live_frames();
    struct peek_hint hint = {0};
    size_t size = layout->count * sizeof list;
    if (UNLIKELY(!live_frames_hold(frames, list, size) && !probe(&hint, list, size)))
        return 0;
    state = fingerprint_add_pair(state, (uintptr_t)layout, 0);
    for (unsigned i = 0; i < layout->count; i++) {
        uintptr_t value = ((const uintptr_t *)list)[i];
        size = layout->parameters[i].size;
        if (UNLIKELY(!live_frames_hold(frames, value, size) && !probe(&hint, value, size)))
            return 0;
        state = fingerprint_add(state, (const uint8_t *)value, size);
    }
    return state;
}

/* NULL for a first launch too, which gets a call stack. */
static inline const struct kernel_layout *layout_of(uintptr_t handle)
{
    const struct kernel *kernel = kernels_find_recent(handle);
    if (UNLIKELY(!kernel || !__atomic_load_n(&kernel->was_launched, __ATOMIC_RELAXED)))
        return NULL;
    const struct kernel_layout *layout = __atomic_load_n(&kernel->layout, __ATOMIC_ACQUIRE);
    return layout && layout->size <= LARGEST_ARGUMENTS ? layout : NULL;
}

/* False where the long way has more to do, such as noting an address that is new to the address map. */
static inline bool put_whole(struct record_writer *record, const struct launch *launch,
                             const struct kernel_layout *layout)
{
    record_put_number(record, FIELD_KERNEL, launch->kernel);
#pragma GCC unroll 3
    for (int axis = 0; axis < AXES; axis++)
        record_put_number(record, FIELD_GRID, launch->grid[axis]);
#pragma GCC unroll 3
    for (int axis = 0; axis < AXES; axis++)
        record_put_number(record, FIELD_BLOCK, launch->block[axis]);
    record_put_number(record, FIELD_SHARED, launch->shared);
    record_put_number(record, FIELD_STREAM, launch->stream);
    uint8_t *packed = record_reserve_bytes(record, FIELD_ARGUMENTS, layout->size);
    if (!packed || launch->attributes)
        return false;
    uint32_t end = 0;
    for (unsigned i = 0; i < layout->count; i++) {
        struct image_parameter parameter = layout->parameters[i];
        const uint8_t *value = ((const uint8_t *const *)launch->list)[i];
        struct bytes words = launch_argument_words(value, parameter);
        if (parameter.offset < end || !address_map_knows_words(words.data, words.size))
            return false;
        for (; end < parameter.offset; end++)
            packed[end] = 0;
        copy_small(packed + end, value, parameter.size);
        end += parameter.size;
    }
    return true;
}

static inline bool read_launch(struct launch *launch, const struct binding *binding, const struct arrival *call)
{
    if (UNLIKELY(binding->way == WAY_CONFIGURED_LAUNCH))
        return read_configured(launch, call);
    read_plain(launch, call);
    return true;
}

static inline bool write_whole(struct record_writer *record, const struct binding *binding,
                               const struct arrival *arrival, const struct kernel_layout *layout)
{
    struct launch launch;
    size_t size = (size_t)ROOM_FOR_NUMBERS + layout->size;
    uint8_t *room = in_place_room(size);
    if (UNLIKELY(!room || !read_launch(&launch, binding, arrival)))
        return false;
    *record = short_way_entry(binding, room, size);
    return put_whole(record, &launch, layout);
}

/* Out of line, so that a repeat's few steps lie side by side. */
SHORT_WAY static bool commit_whole(const struct binding *binding, const struct arrival *arrival,
                                   const struct kernel_layout *layout, uint64_t fingerprint)
{
    struct record_writer record;
    if (UNLIKELY(!write_whole(&record, binding, arrival, layout) ||
                 repeat_is_due(fingerprint, (size_t)(record.at - record.start))))
        return false;
    in_place_commit(&record, clock_tick(), true);
    return true;
}

/* Each gets a mark of its own, so none repeats. */
__attribute__((noinline, flatten)) static uintptr_t
launch_marked(struct binding *binding, const struct arrival *arrival, const struct kernel_layout *layout)
{
    struct record_writer record;
    return write_whole(&record, binding, arrival, layout) ? dispatch_marked_launch(binding, arrival, &record)
                                                          : short_way_give_up(binding, arrival, 0);
}

static inline bool commit_repeat(uint32_t id)
{
    uint8_t *room = in_place_room(ROOM_FOR_NUMBERS);
    if (UNLIKELY(!room))
        return false;
    struct record_writer record = repeat_record(room, ROOM_FOR_NUMBERS, id);
    in_place_commit(&record, clock_tick(), true);
    return true;
}

static inline uintptr_t call_driver(const struct binding *binding, const struct arrival *call)
{
    const uintptr_t *in = call->registers;
    if (UNLIKELY(binding->way == WAY_CONFIGURED_LAUNCH))
        return ((uintptr_t(*)(uintptr_t, uintptr_t, uintptr_t, uintptr_t))binding->real)(in[0], in[1], in[2], in[3]);
    return ((uintptr_t(*)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
                          uintptr_t, uintptr_t, uintptr_t))binding->real)(
        in[0], in[1], in[2], in[3], in[4], in[5], arrival_argument(call, 6), arrival_argument(call, 7),
        arrival_argument(call, 8), arrival_argument(call, 9), arrival_argument(call, 10));
}

SHORT_WAY uintptr_t short_launch(struct binding *binding, const struct arrival *arrival)
{
    if (!short_way_begin(binding))
        return dispatch_call(binding, arrival, 0);
    struct launch launch;
    if (UNLIKELY(!read_launch(&launch, binding, arrival)))
        return short_way_give_up(binding, arrival, 0);
    uint64_t shape = fingerprint_shape(binding, &launch);
    const struct kernel_layout *layout = layout_of(launch.kernel);
    uint64_t fingerprint = layout ? fingerprint_arguments(shape, layout, launch.list) : 0;
    if (UNLIKELY(!fingerprint))
        return short_way_give_up(binding, arrival, 0);
    if (UNLIKELY(binding->is_marked))
        return launch_marked(binding, arrival, layout);
    uint32_t id = repeat_find(fingerprint);
    if (id ? !commit_repeat(id) : !commit_whole(binding, arrival, layout, fingerprint))
        return short_way_give_up(binding, arrival, fingerprint);

    unsigned generation = short_way_enter(binding, arrival);
    uintptr_t result = call_driver(binding, arrival);
    return short_way_finish(binding, arrival, generation, result, clock_tick());
}
