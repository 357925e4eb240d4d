/*
 * The linker. It checks each input as a load would, and its result is the last of them: it resolves no references.
 * Like the real one, it adds to one error log, and updates its length in the options that it was created with.
 */
#include "base/array.h"
#include "code.h"
#include "test/fake/compilers/compilers.h"

#include <stdio.h>
#include <stdlib.h>

struct CUlinkState_st {
    char *log;
    size_t log_size;
    void **log_length; /* in the program's array */
    struct bytes result;
};

static struct map links;

CUresult cuLinkCreate(unsigned count, CUjit_option *names, void **values, CUlinkState *made)
{
    ENTER(NEED_SOUND_CONTEXT);
    REQUIRE_VALUE(made && (!count || (names && values)));
    CUlinkState link = *made = handle_create(HANDLE_NONE, sizeof *link);
    for (unsigned index = 0; index < count; index++) {
        if (names[index] == CU_JIT_ERROR_LOG_BUFFER)
            link->log = values[index];
        if (names[index] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
            link->log_size = (unsigned)(uintptr_t) * (link->log_length = &values[index]);
        if (names[index] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES || names[index] == CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES)
            values[index] = NULL;
    }
    map_put(&links, (uintptr_t)link, link);
    return CUDA_SUCCESS;
}

static CUresult add(CUlinkState link, const void *data)
{
    char log[COMPILER_LOG_SIZE] = "";
    CUjit_option names[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)sizeof log};
    struct code code = {0};
    code_load(&code, data, (struct jit_options){COUNT_OF(names), names, values});
    if (code.result == CUDA_SUCCESS)
        link->result = code.member.payload;
    if (*log && link->log && link->log_size) {
        size_t length = (size_t)*link->log_length;
        snprintf(link->log + length, link->log_size - length, "%s%s", length ? "\n" : "", log);
        *link->log_length = (void *)strlen(link->log);
    }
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
