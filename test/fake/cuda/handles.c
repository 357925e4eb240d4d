#include "base/allocate.h"
#include "base/map.h"
#include "driver.h"

#include <stdlib.h>
#include <string.h>

static struct map kinds;

void *reallocate(void *memory, size_t size)
{
    memory = realloc(memory, size);
    if (!memory)
        abort();
    return memory;
}

void *handle_create(enum handle_kind kind, size_t size)
{
    void *handle = memset(reallocate(NULL, size), 0, size);
    map_put(&kinds, (uintptr_t)handle, (void *)kind);
    return handle;
}

enum handle_kind handle_kind_of(const void *handle)
{
    return (uintptr_t)map_get(&kinds, (uintptr_t)handle);
}

CUresult handle_check(const void *handle, enum handle_kind kind)
{
    return handle_kind_of(handle) == kind ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult handle_destroy(const void *handle, enum handle_kind kind)
{
    CUresult result = handle_check(handle, kind);
    if (result == CUDA_SUCCESS)
        map_remove(&kinds, (uintptr_t)handle);
    return result;
}
