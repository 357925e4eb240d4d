/* The one growable array. All zeros is an empty array; it owns its storage but not what the items point to. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(fixed) (sizeof(fixed) / sizeof((fixed)[0]))

#define ARRAY(type)                                                                                                    \
    struct {                                                                                                           \
        type *items;                                                                                                   \
        size_t count, capacity;                                                                                        \
    }

/* Appends `added` zeroed items and returns the first, or NULL without memory. Earlier items may move. */
#define array_extend(array, added)                                                                                     \
    ((__typeof__((array)->items))array_grow(&(array)->items, &(array)->count, &(array)->capacity,                      \
                                            sizeof(__typeof__(*(array)->items)), (added)))
#define array_push(array) array_extend(array, 1)

#define array_each(item, array)                                                                                        \
    for (__auto_type item = (array)->items; item && item < (array)->items + (array)->count; item++)

#define array_free(array) (free((array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

void *array_grow(void *items_pointer, size_t *count, size_t *capacity, size_t item_size, size_t added);
