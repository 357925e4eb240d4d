#include "base/array.h"

#include <stdint.h>
#include <string.h>

#include "base/allocate.h"

void *array_grow(void *items_pointer, size_t *count, size_t *capacity, size_t item_size, size_t added)
{
    char *items;
    memcpy(&items, items_pointer, sizeof items);

    if (!items || added > *capacity - *count) {
        if (added > SIZE_MAX / 4 / item_size - *count)
            return NULL;
        size_t wanted = *count + added;
        if (wanted < *capacity * 2 + 4)
            wanted = *capacity * 2 + 4;
        items = reallocate(items, wanted * item_size);
        if (!items)
            return NULL;
        memcpy(items_pointer, &items, sizeof items);
        *capacity = wanted;
    }
    char *first = items + *count * item_size;
    memset(first, 0, added * item_size);
    *count += added;
    return first;
}
