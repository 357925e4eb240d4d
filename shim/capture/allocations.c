#include "shim/capture/allocations.h"

#include <pthread.h>

enum {
    LONGEST_READ_SECONDS = 10,
    FARTHEST_BIAS = 1 << 20 /* libraries subtract padding, and Fortran the lower bounds, from an array's address */
};

struct held_range {
    uint64_t address, size;
    enum capture_memory type; /* 0 if the shim cannot read it */
    enum api api;
    uintptr_t context;     /* OpenCL only */
    bool joins_neighbours; /* one of several mappings that the program may use as one array */
};

static struct {
    pthread_mutex_t lock, reading;
    ARRAY(struct held_range) ranges; /* disjoint, in order of address */
} held;

void allocations_reset(void)
{
    memset(&held, 0, sizeof held);
}

/* The index of the first range that ends after `address`. */
static size_t first_ending_after(uint64_t address)
{
    size_t low = 0, high = held.ranges.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (held.ranges.items[middle].address + held.ranges.items[middle].size <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Drops what `range` overlaps, which was freed seen or unseen. If it `stays`, it takes their place. */
static void replace(struct held_range range, bool stays)
{
    pthread_mutex_lock(&held.lock);
    size_t first = first_ending_after(range.address), end = first, count = held.ranges.count;
    while (end < count && held.ranges.items[end].address < range.address + range.size)
        end++;
    /* The driver refuses to free from the middle. */
    if (stays ? array_push(&held.ranges) != NULL : end > first && held.ranges.items[first].address >= range.address) {
        memmove(held.ranges.items + first + stays, held.ranges.items + end, (count - end) * sizeof range);
        held.ranges.count = count - (end - first) + stays;
        if (stays)
            held.ranges.items[first] = range;
    }
    pthread_mutex_unlock(&held.lock);
}

static uint64_t either(const struct call *call, enum field field)
{
    int index = call_parameter_index(call->binding->info, field);
    bool is_input = index >= 0 && call->binding->info->parameters[index].passing == PASS_WORD;
    return is_input ? call_argument(call, field) : call_output(call, field);
}

static bool is_drivers(const struct call *call)
{
    enum api api = call->binding->info->api;
    return api == API_OPENCL || api == API_CUDA || api == API_HIP;
}

/* The thread that frees may be one that the reading depends on, so it does not wait for ever. */
void allocations_call_begins(const struct call *call)
{
    enum action action = call->binding->info->action;
    if ((action != ACTION_FREE && action != ACTION_UNMAP_RANGE) || !is_drivers(call))
        return;
    bool locked = lock_within(&held.reading, LONGEST_READ_SECONDS);
    uint64_t size = action == ACTION_FREE ? 1 : call_argument(call, FIELD_SIZE);
    record_each (value, latest_fields(call))
        if (value.field == FIELD_ADDRESS && size)
            replace((struct held_range){.address = value.number, .size = size}, false);
    if (locked)
        pthread_mutex_unlock(&held.reading);
}

void allocations_call_returned(const struct call *call)
{
    static const uint8_t types[ACTION_COUNT] = {
        [ACTION_ALLOCATE_DEVICE] = CAPTURE_DEVICE,   [ACTION_MAP_RANGE] = CAPTURE_DEVICE,
        [ACTION_GET_GLOBAL] = CAPTURE_DEVICE,        [ACTION_OPEN_IPC] = CAPTURE_DEVICE,
        [ACTION_ALLOCATE_MANAGED] = CAPTURE_MANAGED, [ACTION_ALLOCATE_PINNED] = CAPTURE_PINNED,
        [ACTION_REGISTER_HOST] = CAPTURE_PINNED,     [ACTION_ALLOCATE_SVM] = CAPTURE_SVM,
    };
    const struct call_info *info = call->binding->info;
    if (call->failed || !is_drivers(call) || !types[info->action])
        return;
    struct held_range range = {
        .address = info->traits & TRAIT_RETURNS_POINTER ? call->result : either(call, FIELD_ADDRESS),
        .size = either(call, FIELD_SIZE) ?: either(call, FIELD_PITCH) * either(call, FIELD_HEIGHT),
        .type = info->api == API_OPENCL && strcmp(info->name, "clSVMAlloc") != 0 ? 0 : types[info->action],
        .api = info->api,
        .context = call_argument(call, FIELD_CONTEXT),
        .joins_neighbours = info->action == ACTION_MAP_RANGE,
    };
    /* The call's handler asked the driver for the size. */
    if (info->action == ACTION_OPEN_IPC)
        range.size = record_number(latest_fields(call), FIELD_SIZE);
    if (range.address && range.size)
        replace(range, true);
}

void allocations_hold(struct snapshot *snapshot)
{
    pthread_mutex_lock(&held.reading);
    pthread_mutex_lock(&held.lock);
    array_each (region, &snapshot->regions) {
        size_t index = first_ending_after(region->address);
        if (region->type <= CAPTURE_SVM &&
            (index == held.ranges.count || held.ranges.items[index].address > region->address))
            snapshot_fails(snapshot, "another thread freed some of its memory");
    }
    pthread_mutex_unlock(&held.lock);
}

void allocations_let_go(void)
{
    pthread_mutex_unlock(&held.reading);
}

static bool are_joined(const struct held_range *first, const struct held_range *second)
{
    return first->joins_neighbours && second->joins_neighbours && first->address + first->size == second->address;
}

static void add_range(struct snapshot *snapshot, size_t index)
{
    const struct held_range *ranges = held.ranges.items;
    if (ranges[index].api != snapshot->call->binding->info->api)
        return;
    if (!ranges[index].type)
        snapshot_fails(snapshot, "it uses memory from an OpenCL extension, which cannot be captured");
    size_t first = index, last = index;
    while (first > 0 && are_joined(&ranges[first - 1], &ranges[first]))
        first--;
    while (last + 1 < held.ranges.count && are_joined(&ranges[last], &ranges[last + 1]))
        last++;
    struct kept_region region = {.type = ranges[index].type,
                                 .address = ranges[first].address,
                                 .size = ranges[last].address + ranges[last].size - ranges[first].address};
    if (!map_get(&snapshot->by_address, region.address) &&
        snapshot->device->holds(snapshot, &region, ranges[index].context))
        snapshot_add(snapshot, region);
}

void allocations_follow_words(struct snapshot *snapshot, struct bytes memory)
{
    pthread_mutex_lock(&held.lock);
    const struct held_range *ranges = held.ranges.items;
    size_t count = held.ranges.count;
    uint64_t lowest = count ? ranges[0].address : 0, word;
    uint64_t span = count ? ranges[count - 1].address + ranges[count - 1].size - lowest : 0;
    for (size_t offset = 0; span && offset + sizeof word <= memory.size; offset += sizeof word) {
        memcpy(&word, memory.data + offset, sizeof word);
        if (word - lowest >= span)
            continue;
        size_t index = first_ending_after(word);
        if (ranges[index].address <= word)
            add_range(snapshot, index);
    }
    pthread_mutex_unlock(&held.lock);
}

void allocations_follow_arguments(struct snapshot *snapshot, struct bytes arguments)
{
    pthread_mutex_lock(&held.lock);
    const struct held_range *ranges = held.ranges.items;
    uint64_t word;
    for (size_t offset = 0; offset + sizeof word <= arguments.size; offset += sizeof(uint32_t)) {
        memcpy(&word, arguments.data + offset, sizeof word);
        size_t index = first_ending_after(word);
        bool has_next = index < held.ranges.count, is_inside = has_next && ranges[index].address <= word;
        if (is_inside || (has_next && word > FARTHEST_BIAS && ranges[index].address - word <= FARTHEST_BIAS &&
                          ranges[index].type == CAPTURE_DEVICE))
            add_range(snapshot, index);
        if (!is_inside && index > 0 && ranges[index - 1].address + ranges[index - 1].size == word)
            add_range(snapshot, index - 1);
    }
    pthread_mutex_unlock(&held.lock);
}
