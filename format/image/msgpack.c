#include "format/image/msgpack.h"

#include "format/image/fields.h"

enum type {
    TYPE_INVALID,
    TYPE_UNSIGNED,
    TYPE_STRING,
    TYPE_ARRAY,
    TYPE_MAP,
    TYPE_BINARY,
    TYPE_OTHER_SCALAR,
};

/* A run of first bytes. The value or length is the distance from `first`, or else the `width` bytes that follow. */
static const struct encoding {
    uint8_t first, last, type, width;
} encodings[] = {
    {0x00, 0x7f, TYPE_UNSIGNED, 0},     {0x80, 0x8f, TYPE_MAP, 0},          {0x90, 0x9f, TYPE_ARRAY, 0},
    {0xa0, 0xbf, TYPE_STRING, 0},       {0xc0, 0xc3, TYPE_OTHER_SCALAR, 0}, {0xc4, 0xc6, TYPE_BINARY, 1},
    {0xc7, 0xc9, TYPE_INVALID, 0},      {0xca, 0xcb, TYPE_OTHER_SCALAR, 4}, {0xcc, 0xcf, TYPE_UNSIGNED, 1},
    {0xd0, 0xd3, TYPE_OTHER_SCALAR, 1}, {0xd4, 0xd8, TYPE_INVALID, 0},      {0xd9, 0xdb, TYPE_STRING, 1},
    {0xdc, 0xdd, TYPE_ARRAY, 2},        {0xde, 0xdf, TYPE_MAP, 2},          {0xe0, 0xff, TYPE_OTHER_SCALAR, 0},
};

struct head {
    enum type type;
    uint64_t number;
    struct bytes rest;
};

static struct head head_of(struct bytes value)
{
    uint64_t first = number_at(value, 0, 1);
    const struct encoding *encoding = encodings;
    while (first > encoding->last)
        encoding++;

    /* Within a run, each first byte doubles the width. */
    uint64_t step = first - encoding->first;
    size_t width = encoding->width ? (size_t)encoding->width << step : 0;
    if (!range_fits(value, 1, width))
        return (struct head){.type = TYPE_INVALID};
    uint64_t number = width ? __builtin_bswap64(number_at(value, 1, width)) >> (64 - 8 * width) : step;
    return (struct head){encoding->type, number, part_from(value, 1 + width)};
}

/* What follows a value. Counting, not recursing, keeps deep nesting off the traced program's stack. */
static struct bytes skip_value(struct bytes rest)
{
    for (uint64_t pending = 1; pending; pending--) {
        struct head head = head_of(rest);
        if (head.type == TYPE_INVALID)
            return (struct bytes){0};
        rest = head.type == TYPE_STRING || head.type == TYPE_BINARY ? part_from(head.rest, head.number) : head.rest;
        if (head.type == TYPE_ARRAY || head.type == TYPE_MAP)
            pending += head.type == TYPE_MAP ? 2 * head.number : head.number;
    }
    return rest;
}

struct bytes msgpack_string(struct bytes value)
{
    struct head head = head_of(value);
    return part_at(head.rest, 0, head.type == TYPE_STRING ? head.number : 0);
}

uint64_t msgpack_unsigned(struct bytes value)
{
    struct head head = head_of(value);
    return head.type == TYPE_UNSIGNED ? head.number : 0;
}

struct msgpack_items msgpack_items_of(struct bytes array)
{
    struct head head = head_of(array);
    return (struct msgpack_items){head.rest, head.type == TYPE_ARRAY ? head.number : 0};
}

bool msgpack_next_item(struct msgpack_items *items, struct bytes *item)
{
    if (!items->left || !items->rest.size)
        return false;
    *item = items->rest;
    items->rest = skip_value(items->rest);
    items->left--;
    return true;
}

struct bytes msgpack_lookup(struct bytes map, const char *key)
{
    struct head head = head_of(map);
    struct msgpack_items items = {head.rest, head.type == TYPE_MAP ? 2 * head.number : 0};
    for (struct bytes item; msgpack_next_item(&items, &item); msgpack_next_item(&items, &item))
        if (part_is(msgpack_string(item), key))
            return items.rest;
    return (struct bytes){0};
}
