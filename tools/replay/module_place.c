/* Giving captured CUDA memory its recorded addresses again, so that no pointer in it needs to be recognised. */
#include <inttypes.h>

#include "tools/replay/guards.h"
#include "tools/replay/module.h"

/* The driver takes a hint only if it and the size are aligned to this. */
#define RESERVATION_UNIT (UINT64_C(32) << 20)

struct span {
    uint64_t start, end;
};

struct spans {
    ARRAY(struct span) list; /* disjoint, in order */
};

struct sorted_regions {
    ARRAY(struct region *) list;
};

static struct spans reserved, mapped;

static void cover(struct spans *spans, struct span wanted, uint64_t unit)
{
    struct span *last = spans->list.count ? &spans->list.items[spans->list.count - 1] : NULL;
    wanted = (struct span){wanted.start / unit * unit, (wanted.end + unit - 1) / unit * unit};
    if (last && wanted.start <= last->end)
        last->end = wanted.end > last->end ? wanted.end : last->end;
    else
        *array_push(&spans->list) = wanted;
}

void module_unplace(void)
{
    array_each (span, &mapped.list)
        gpu.unmap.call(span->start, span->end - span->start);
    array_each (span, &reserved.list)
        gpu.unreserve.call(span->start, span->end - span->start);
    array_free(&mapped.list);
    array_free(&reserved.list);
}

static bool reserve(struct span span)
{
    uint64_t address, size = span.end - span.start;
    if (gpu.reserve.call(&address, size, RESERVATION_UNIT, span.start, 0) != CUDA_SUCCESS)
        return false;
    *array_push(&reserved.list) = (struct span){address, address + size};
    return address == span.start;
}

static bool map(struct span span, const CUmemAllocationProp *properties)
{
    uint64_t memory, size = span.end - span.start;
    if (gpu.create.call(&memory, size, properties, 0) != CUDA_SUCCESS)
        return false;
    bool is_mapped = gpu.map.call(span.start, size, 0, memory, 0) == CUDA_SUCCESS;
    gpu.release_physical.call(memory);
    if (is_mapped)
        *array_push(&mapped.list) = span;
    CUmemAccessDesc access = {properties->location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    return is_mapped && gpu.set_access.call(span.start, size, &access, 1) == CUDA_SUCCESS;
}

static uint64_t end_of(const struct region *region)
{
    return region->recorded.address + region->recorded.size;
}

static uint64_t at_most(uint64_t size, uint64_t limit)
{
    return size < limit ? size : limit;
}

/*
 * A guard zone takes what room there is before the next region. After a recorded fault it also stays within the pages
 * that the region needs, so that what faulted there faults here.
 */
static struct span widened(const struct sorted_regions *regions, size_t index, uint64_t earliest, uint64_t page)
{
    const struct region *region = regions->list.items[index];
    uint64_t start = region->recorded.address, end = end_of(region);
    uint64_t latest = index + 1 < regions->list.count ? regions->list.items[index + 1]->recorded.address : UINT64_MAX;
    return (struct span){start - at_most(at_most(GUARD_SIZE, start - earliest), page ? start % page : start),
                         end + at_most(at_most(GUARD_SIZE, latest - end), page ? -end % page : GUARD_SIZE)};
}

static int compare_addresses(const void *left_pointer, const void *right_pointer)
{
    const struct region *left = *(struct region *const *)left_pointer, *right = *(struct region *const *)right_pointer;
    return (left->recorded.address > right->recorded.address) - (left->recorded.address < right->recorded.address);
}

static bool sort_apart(struct sorted_regions *regions)
{
    qsort(regions->list.items, regions->list.count, sizeof(struct region *), compare_addresses);
    for (size_t index = 1; index < regions->list.count; index++)
        if (end_of(regions->list.items[index - 1]) > regions->list.items[index]->recorded.address)
            return false;
    return true;
}

/* All or none. To a kernel, device memory serves as well as managed or pinned memory. */
static void place_allocations(struct sorted_regions *regions, bool has_faulted)
{
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = gpu.ordinal}};
    size_t page = 0;
    if (!gpu.granularity.call || gpu.granularity.call(&page, &properties, 0) != CUDA_SUCCESS || !page ||
        RESERVATION_UNIT % page || !sort_apart(regions))
        return;

    struct spans guarded = {0}, pages = {0}, ranges = {0};
    for (size_t index = 0; index < regions->list.count; index++) {
        struct span span =
            widened(regions, index, index ? guarded.list.items[index - 1].end : 0, has_faulted ? page : 0);
        *array_push(&guarded.list) = span;
        cover(&pages, span, page);
        cover(&ranges, span, RESERVATION_UNIT);
    }
    bool is_placed = true;
    array_each (span, &ranges.list)
        is_placed = is_placed && reserve(*span);
    array_each (span, &pages.list)
        is_placed = is_placed && map(*span, &properties);
    if (!is_placed)
        module_unplace();
    for (size_t index = 0; is_placed && index < regions->list.count; index++) {
        struct region *region = regions->list.items[index];
        struct span span = guarded.list.items[index];
        region->is_placed = true;
        region->handle = span.start;
        region->size = span.end - span.start;
        region->lead = region->guard_before = region->recorded.address - span.start;
        region->guard_after = span.end - end_of(region);
    }
    array_free(&guarded.list);
    array_free(&pages.list);
    array_free(&ranges.list);
}

/* One that edited code no longer has becomes plain memory. */
static bool place_global(struct region *region, struct step_reply *reply)
{
    const char *name = region->recorded.label;
    uint64_t address = 0;
    size_t size = 0;
    int (*find)(uint64_t *, size_t *, void *, const char *) =
        gpu.library ? gpu.library_global.call : gpu.module_global.call;
    bool is_found = find && find(&address, &size, gpu.library ?: gpu.module, name) == CUDA_SUCCESS;
    if (!is_found && gpu.library && gpu.library_managed.call)
        is_found = gpu.library_managed.call(&address, &size, gpu.library, name) == CUDA_SUCCESS;
    if (!is_found)
        return true;
    if (size != region->recorded.size)
        return step_end(reply, STEP_SKIPPED, "the global %s had %" PRIu64 " bytes, and has %zu here", name,
                        region->recorded.size, size);
    region->is_placed = true;
    region->handle = address;
    region->lead = 0;
    region->size = size;
    return true;
}

bool module_place(const struct step *step, struct launch_inputs *inputs, struct step_reply *reply)
{
    struct sorted_regions allocations = {0};
    bool is_well = true;
    array_each (region, &inputs->regions) {
        if ((*region)->recorded.kind == MEMORY_GLOBAL)
            is_well = is_well && place_global(*region, reply);
        else
            *array_push(&allocations.list) = *region;
    }
    if (is_well && allocations.list.count && !step->settings->relocates)
        place_allocations(&allocations, step->capture->ending == CAPTURE_FAULTED);
    array_free(&allocations.list);
    return is_well;
}
