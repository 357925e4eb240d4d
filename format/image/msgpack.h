/* Just enough MessagePack to read AMD's kernel metadata in place. A value is the bytes from its first byte on. */
#pragma once

#include "base/bytes.h"

/* These give empty or zero for a value that is missing, damaged or of another type. */
struct bytes msgpack_lookup(struct bytes map, const char *key);
struct bytes msgpack_string(struct bytes value);
uint64_t msgpack_unsigned(struct bytes value);

struct msgpack_items {
    struct bytes rest;
    uint64_t left;
};

struct msgpack_items msgpack_items_of(struct bytes array);
bool msgpack_next_item(struct msgpack_items *items, struct bytes *item);
