/*
 * The linker. It checks each input as a load would, and its result is the last of them: it resolves no references.
 * Like the real one, it keeps the option arrays that it was created with and writes to them in later calls.
 */
#include "base/array.h"
#include "code.h"

#include <stdio.h>
#include <stdlib.h>

struct CUlinkState_st {
    struct jit_options options;
    void *sizes[2]; /* of the logs, before a call replaces them by the texts' lengths */
    struct bytes result;
};

static const CUjit_option size_names[] = {CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES};

static struct map links;

CUresult cuLinkCreate(unsigned count, CUjit_option *names, void **values, CUlinkState *made)
{
    ENTER(NEED_SOUND_CONTEXT);
    REQUIRE_VALUE(made && (!count || (names && values)));
    CUlinkState link = *made = handle_create(HANDLE_NONE, sizeof *link);
    link->options = (struct jit_options){count, names, values};
    for (unsigned index = 0; index < count; index++)
        for (size_t log = 0; log < COUNT_OF(size_names); log++)
            link->sizes[log] = names[index] == size_names[log] ? values[index] : link->sizes[log];
    map_put(&links, (uintptr_t)link, link);
    return CUDA_SUCCESS;
}

static CUresult add(CUlinkState link, const void *data)
{
    for (unsigned index = 0; index < link->options.count; index++)
        for (size_t log = 0; log < COUNT_OF(size_names); log++)
            if (link->options.names[index] == size_names[log])
                link->options.values[index] = link->sizes[log];
    struct code code = {0};
    code_load(&code, data, link->options);
    if (code.result == CUDA_SUCCESS)
        link->result = code.member.payload;
    return code.result;
}

CUresult cuLinkAddData(CUlinkState link, CUjitInputType type, void *data, size_t size, const char *name, unsigned count,
                       CUjit_option *names, void **values)
{
    (void)type, (void)name, (void)count, (void)names, (void)values;
    ENTER(NEED_NOTHING);
    REQUIRE(map_get(&links, (uintptr_t)link), CUDA_ERROR_INVALID_HANDLE);
    REQUIRE_VALUE(data && size);
    PROCEED(add(link, data));
    return CUDA_SUCCESS;
}

CUresult cuLinkAddFile(CUlinkState link, CUjitInputType type, const char *path, unsigned count, CUjit_option *names,
                       void **values)
{
    (void)type, (void)count, (void)names, (void)values;
    ENTER(NEED_NOTHING);
    REQUIRE(map_get(&links, (uintptr_t)link), CUDA_ERROR_INVALID_HANDLE);
    REQUIRE_VALUE(path);
    FILE *file = fopen(path, "r");
    REQUIRE(file, CUDA_ERROR_FILE_NOT_FOUND);
    /* Only PTX, which holds no NUL. */
    char *text = NULL;
    CUresult result = getdelim(&text, &(size_t){0}, 0, file) > 0 ? add(link, text) : CUDA_ERROR_INVALID_IMAGE;
    free(text);
    fclose(file);
    PROCEED(result);
    return CUDA_SUCCESS;
}

CUresult cuLinkComplete(CUlinkState link, void **output, size_t *size)
{
    ENTER(NEED_NOTHING);
    REQUIRE(map_get(&links, (uintptr_t)link), CUDA_ERROR_INVALID_HANDLE);
    REQUIRE_VALUE(output && link->result.size);
    *output = (void *)link->result.data;
    if (size)
        *size = link->result.size;
    return CUDA_SUCCESS;
}

CUresult cuLinkDestroy(CUlinkState link)
{
    ENTER(NEED_NOTHING);
    REQUIRE(map_remove(&links, (uintptr_t)link), CUDA_ERROR_INVALID_HANDLE);
    return CUDA_SUCCESS;
}
