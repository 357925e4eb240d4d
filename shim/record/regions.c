/*
 * Invariant: free space is always covered by a skippable frame. New bytes are written inside that frame, and come into
 * being when one aligned 8-byte write replaces its header. A kill at any moment leaves the old state or the new.
 */
#include "shim/record/regions.h"

#include <errno.h>
#include <string.h>

#include "shim/record/frame.h"

bool regions_write_head(struct regions *regions)
{
    return file_write(&regions->file, 0, &regions->head, sizeof regions->head);
}

static bool publish(struct regions *regions, uint64_t offset, const uint8_t *data, size_t size)
{
    const size_t word = SKIPPABLE_HEADER_SIZE;
    return file_write(&regions->file, offset + word, data + word, size - word) &&
           file_write(&regions->file, offset, data, word);
}

static bool mark_free(struct regions *regions, size_t index)
{
    uint8_t header[SKIPPABLE_HEADER_SIZE];
    frame_skippable_header(header, REGION_SIZE);
    return file_write(&regions->file, region_offset(index), header, sizeof header);
}

static struct region *grow(struct regions *regions)
{
    size_t index = regions->all.count;
    if (!file_resize(&regions->file, region_offset(index + 1)) || !mark_free(regions, index) ||
        !array_push(&regions->all)) {
        int error = errno;
        file_resize(&regions->file, region_offset(index));
        errno = error;
        return NULL;
    }
    regions->head.status.extent = region_offset(index + 1);
    return regions_write_head(regions) ? &regions->all.items[index] : NULL;
}

/* The loss is counted first: a kill in between overstates it, and never hides it. */
static struct region *evict(struct regions *regions)
{
    size_t index = regions->oldest - 1;
    struct region *region = &regions->all.items[index];
    regions->head.status.dropped += region->events;
    if (!regions_write_head(regions) || !mark_free(regions, index))
        return NULL;
    regions->oldest = region->next;
    if (!regions->oldest)
        regions->youngest = 0;
    return region;
}

/* Returns an index plus one, or 0. */
static uint32_t take_region(struct regions *regions, enum retention retention)
{
    struct region *region = NULL;
    errno = ENOSPC;
    if (retention == RETAIN_CAPTURED || regions->all.count - regions->captured_packs < regions->limit)
        region = grow(regions);
    else if (regions->oldest)
        region = evict(regions);
    if (!region)
        return 0;

    *region = (struct region){.retention = retention};
    uint32_t taken = (uint32_t)(region - regions->all.items) + 1;
    if (retention == RETAIN_SLOT) {
        regions->slots++;
    } else if (retention == RETAIN_CAPTURED) {
        regions->captured_packs++;
        regions->filling_captured = taken;
    } else if (retention != RETAIN_ROUTINE) {
        regions->lasting_packs++;
        regions->filling_kept = taken;
    } else {
        *(regions->youngest ? &regions->all.items[regions->youngest - 1].next : &regions->oldest) = taken;
        regions->youngest = taken;
        regions->routine_packs++;
    }
    return taken;
}

/* Slots and lasting packs together leave at least an eighth of the cap for the latest calls. */
bool regions_can_retain(const struct regions *regions, enum retention retention)
{
    if (retention == RETAIN_SLOT)
        return regions->slots < regions->limit / 4;
    return regions->lasting_packs < regions->limit * (retention == RETAIN_KEPT ? 4 : 5) / 8;
}

static size_t pad_to_word(uint8_t *frame, size_t size)
{
    if (size % SKIPPABLE_HEADER_SIZE == 0)
        return size;
    size_t padding = (size_t)2 * SKIPPABLE_HEADER_SIZE - size % SKIPPABLE_HEADER_SIZE;
    memset(frame + size, 0, padding);
    frame_skippable_header(frame + size, (uint32_t)padding);
    return size + padding;
}

bool regions_add_frame(struct regions *regions, uint8_t *frame, size_t size, enum retention retention, uint32_t events)
{
    if (retention != RETAIN_CAPTURED && !regions_can_retain(regions, retention))
        retention = RETAIN_ROUTINE;
    size = pad_to_word(frame, size);

    uint32_t pack = retention == RETAIN_ROUTINE    ? regions->youngest
                    : retention == RETAIN_CAPTURED ? regions->filling_captured
                                                   : regions->filling_kept;
    if (!pack || regions->all.items[pack - 1].used + size + SKIPPABLE_HEADER_SIZE > REGION_SIZE)
        pack = take_region(regions, retention);
    if (!pack)
        return false;

    struct region *region = &regions->all.items[pack - 1];
    frame_skippable_header(frame + size, (uint32_t)(REGION_SIZE - region->used - size));
    if (!publish(regions, region_offset(pack - 1) + region->used, frame, size + SKIPPABLE_HEADER_SIZE))
        return false;
    region->used += (uint32_t)size;
    region->events += events;
    return true;
}

bool regions_add_slot(struct regions *regions, const uint8_t *contents, uint64_t *offset)
{
    uint32_t slot = take_region(regions, RETAIN_SLOT);
    if (!slot)
        return false;
    *offset = region_offset(slot - 1);
    return publish(regions, *offset, contents, REGION_SIZE);
}
