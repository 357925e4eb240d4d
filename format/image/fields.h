/* The only way that the image readers touch binary data: whatever lies outside the bytes reads as zero, or as empty. */
#pragma once

#include "base/bytes.h"

static inline bool range_fits(struct bytes whole, uint64_t offset, uint64_t size)
{
    return offset <= whole.size && size <= whole.size - offset;
}

/* Saturates, so that a forged offset cannot wrap round to a valid one. */
static inline uint64_t range_end(uint64_t offset, uint64_t size)
{
    return size > UINT64_MAX - offset ? UINT64_MAX : offset + size;
}

static inline uint64_t later_of(uint64_t first, uint64_t second)
{
    return first > second ? first : second;
}

static inline uint64_t aligned_up(uint64_t offset, uint64_t alignment)
{
    return alignment ? range_end(offset, alignment - 1) / alignment * alignment : offset;
}

static inline struct bytes part_at(struct bytes whole, uint64_t offset, uint64_t size)
{
    return size && range_fits(whole, offset, size) ? (struct bytes){whole.data + offset, size} : (struct bytes){0};
}

static inline struct bytes part_from(struct bytes whole, uint64_t offset)
{
    return part_at(whole, offset, whole.size - offset);
}

/* The first `limit` bytes, or all if there are fewer. */
static inline struct bytes part_up_to(struct bytes whole, uint64_t limit)
{
    return (struct bytes){whole.data, limit < whole.size ? limit : whole.size};
}

/* What follows the first `text`. */
static inline struct bytes part_after(struct bytes whole, const char *text)
{
    const uint8_t *found = whole.size ? memmem(whole.data, whole.size, text, strlen(text)) : NULL;
    return found ? part_from(whole, (size_t)(found - whole.data) + strlen(text)) : (struct bytes){0};
}

static inline struct bytes part_before_nul(struct bytes whole)
{
    return part_up_to(whole, whole.size ? strnlen((const char *)whole.data, whole.size) : 0);
}

static inline bool part_is(struct bytes part, const char *text)
{
    return bytes_equal(part, bytes_of(text));
}

static inline bool part_starts_with(struct bytes part, const char *text)
{
    return part_is(part_up_to(part, strlen(text)), text);
}

/* A little-endian number of `width` bytes. */
static inline uint64_t number_at(struct bytes whole, uint64_t offset, size_t width)
{
    if (!whole.size || !range_fits(whole, offset, width))
        return 0;
    uint64_t value = 0;
    while (width)
        value = value << 8 | whole.data[offset + --width];
    return value;
}

/* The number in a field of the structure that starts `whole`. */
#define field_of(whole, type, field) number_at(whole, offsetof(type, field), sizeof(((type *)0)->field))
