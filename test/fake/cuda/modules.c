/* Modules and libraries. Both compile as they load, but a library hides a failure until something is looked up. */
#include "base/array.h"
#include "code.h"

#include <stdio.h>

static CUresult load(void **handle, enum handle_kind kind, const void *image, struct jit_options options)
{
    if (!handle || !image || (options.count && (!options.names || !options.values)))
        return CUDA_ERROR_INVALID_VALUE;
    struct code code = {0};
    code_load(&code, image, options);
    if (code.result != CUDA_SUCCESS && kind == HANDLE_MODULE)
        return code.result;
    if (kind == HANDLE_MODULE)
        cuCtxGetCurrent(&code.context);
    *handle = memcpy(handle_create(kind, sizeof code), &code, sizeof code);
    return CUDA_SUCCESS;
}

static CUresult load_file(void **handle, enum handle_kind kind, const char *path, struct jit_options options)
{
    if (!path)
        return CUDA_ERROR_INVALID_VALUE;
    FILE *file = fopen(path, "rb");
    if (!file)
        return CUDA_ERROR_FILE_NOT_FOUND;
    ARRAY(char) content = {0};
    for (int byte; (byte = getc(file)) != EOF;)
        *array_push(&content) = (char)byte;
    fclose(file);
    *array_push(&content) = 0;
    CUresult result = load(handle, kind, content.items, options);
    array_free(&content);
    return result;
}

CUresult cuModuleLoad(CUmodule *module, const char *path)
{
    ENTER(NEED_SOUND_CONTEXT);
    PROCEED(load_file((void **)module, HANDLE_MODULE, path, (struct jit_options){0}));
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    ENTER(NEED_SOUND_CONTEXT);
    PROCEED(load((void **)module, HANDLE_MODULE, image, (struct jit_options){0}));
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count, CUjit_option *names, void **values)
{
    ENTER(NEED_SOUND_CONTEXT);
    PROCEED(load((void **)module, HANDLE_MODULE, image, (struct jit_options){count, names, values}));
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadFatBinary(CUmodule *module, const void *image)
{
    return cuModuleLoadData(module, image);
}

CUresult cuModuleUnload(CUmodule module)
{
    ENTER(NEED_SOUND_CONTEXT);
    PROCEED(handle_destroy(module, HANDLE_MODULE));
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    ENTER(NEED_SOUND_CONTEXT);
    PROCEED(handle_check(module, HANDLE_MODULE));
    REQUIRE_VALUE(function && name);
    PROCEED(code_find_kernel((struct code *)module, name, HANDLE_FUNCTION, (void **)function));
    ((struct kernel *)*function)->context = ((struct code *)module)->context;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr *address, size_t *size, CUmodule module, const char *name)
{
    ENTER(NEED_SOUND_CONTEXT);
    PROCEED(handle_check(module, HANDLE_MODULE));
    REQUIRE_VALUE(name && (address || size));
    PROCEED(code_find_global((struct code *)module, name, address, size));
    return CUDA_SUCCESS;
}

CUresult cuLibraryLoadData(CUlibrary *library, const void *image, CUjit_option *names, void **values, unsigned count,
                           CUlibraryOption *library_names, void **library_values, unsigned library_count)
{
    ENTER(NEED_INIT);
    REQUIRE_VALUE(!library_count || (library_names && library_values));
    PROCEED(load((void **)library, HANDLE_LIBRARY, image, (struct jit_options){count, names, values}));
    return CUDA_SUCCESS;
}

CUresult cuLibraryLoadFromFile(CUlibrary *library, const char *path, CUjit_option *names, void **values, unsigned count,
                               CUlibraryOption *library_names, void **library_values, unsigned library_count)
{
    ENTER(NEED_INIT);
    REQUIRE_VALUE(!library_count || (library_names && library_values));
    PROCEED(load_file((void **)library, HANDLE_LIBRARY, path, (struct jit_options){count, names, values}));
    return CUDA_SUCCESS;
}

CUresult cuLibraryUnload(CUlibrary library)
{
    ENTER(NEED_INIT);
    PROCEED(handle_destroy(library, HANDLE_LIBRARY));
    return CUDA_SUCCESS;
}

CUresult cuLibraryGetKernel(CUkernel *kernel, CUlibrary library, const char *name)
{
    ENTER(NEED_INIT);
    PROCEED(handle_check(library, HANDLE_LIBRARY));
    REQUIRE_VALUE(kernel && name);
    struct code *code = (struct code *)library;
    CUresult result = code->result ? code->result : code_find_kernel(code, name, HANDLE_KERNEL, (void **)kernel);
    if (result == CUDA_SUCCESS)
        return result;
    log_message("Kernel (%s) cannot be found in library%s", name, code->result ? " due to compilation error" : "");
    FAIL(result);
}

CUresult cuLibraryGetGlobal(CUdeviceptr *address, size_t *size, CUlibrary library, const char *name)
{
    ENTER(NEED_SOUND_CONTEXT);
    PROCEED(handle_check(library, HANDLE_LIBRARY));
    REQUIRE_VALUE(name && (address || size));
    struct code *code = (struct code *)library;
    PROCEED(code->result);
    PROCEED(code_find_global(code, name, address, size));
    return CUDA_SUCCESS;
}
