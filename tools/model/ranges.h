/* A set of disjoint address ranges. NULL is the empty set; it does not own the allocations. Private to this folder. */
#pragma once

#include "tools/model/memory.h"

typedef void *ranges;

/* Any one that overlaps these bytes, or NULL. */
struct allocation *ranges_find(const ranges *set, uint64_t address, uint64_t size);

/* It must overlap none. */
void ranges_add(ranges *set, struct allocation *allocation);
void ranges_remove(ranges *set, const struct allocation *allocation);

/* In order of address. */
void ranges_each(ranges set, allocation_visitor *visit, void *context);
