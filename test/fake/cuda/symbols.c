/* Finding kernels and globals in loaded code. A second look-up gives the same handle or address. */
#include "code.h"
#include "format/image/elf_sections.h"
#include "format/image/ptx.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>

static bool find_definition(struct bytes ptx, const char *name, struct ptx_cursor *cursor, struct ptx_definition *found)
{
    *cursor = (struct ptx_cursor){.rest = ptx};
    while (ptx_next_definition(cursor, found))
        if (bytes_equal(found->name, bytes_of(name)))
            return true;
    return false;
}

/* Compilers load a pointer parameter into a register, and convert that to a global address before its first use. */
static bool is_followed(const char *body, const char *parameter)
{
    char loaded[64] = "", first[64], second[256];
    for (const char *at = body; *at; at++) {
        if (starts_with(at, "ld.param.") && sscanf(at, "%*s %63[^,], [%255[^]]", first, second) == 2 &&
            strcmp(second, parameter) == 0)
            strcpy(loaded, first);
        if (starts_with(at, "cvta.to.global.") && sscanf(at, "%*s %*[^,], %63[^;]", first) == 1 &&
            strcmp(first, loaded) == 0)
            return true;
    }
    return false;
}

static void find_pointer_uses(struct kernel *kernel, struct bytes ptx)
{
    struct ptx_cursor cursor;
    struct ptx_definition definition;
    find_definition(ptx, kernel->name, &cursor, &definition);
    char *text = strndup((const char *)cursor.rest.data, cursor.rest.size), *rest = text;
    char *declarations = strsep(&rest, ")"), *next_kernel = strstr(rest, ".entry");
    if (next_kernel)
        *next_kernel = 0;
    for (int index = 0; index < kernel->parameter_count; index++) {
        char *declaration = strsep(&declarations, ","), *name = NULL, *position;
        for (char *word; (word = strtok_r(name ? NULL : declaration, " \t\r\n", &position));)
            name = word;
        kernel->uses[index] = name && is_followed(rest, name) ? POINTER_FOLLOWED : POINTER_NOT_FOLLOWED;
        if (name && strcmp(name, "byte_offset") == 0)
            kernel->uses[index] = POINTER_OFFSET;
        if (name && strcmp(name, "linked_list") == 0)
            kernel->uses[index] = POINTER_LIST;
        if (name && starts_with(name, "value_and_target"))
            kernel->uses[index] = POINTER_MEMBER;
    }
    free(text);
}

CUresult code_find_kernel(struct code *code, const char *name, enum handle_kind kind, void **handle)
{
    uint64_t key = hash_pair(hash_bytes(name, strlen(name)), kind);
    if (!map_get(&code->kernels, key)) {
        struct kernel kernel = {.shared_size_limit = DEFAULT_SHARED_SIZE};
        kernel.parameter_count =
            image_kernel_parameters(code->member.payload, name, kernel.parameters, MAX_KERNEL_PARAMETERS);
        if (kernel.parameter_count < 0)
            return CUDA_ERROR_NOT_FOUND;
        if (kernel.parameter_count > MAX_KERNEL_PARAMETERS)
            return CUDA_ERROR_NOT_SUPPORTED;
        kernel.name = strdup(name);
        if (code->member.kind == IMAGE_PTX && kernel.parameter_count > 0)
            find_pointer_uses(&kernel, code->member.payload);
        map_put(&code->kernels, key, memcpy(handle_create(kind, sizeof kernel), &kernel, sizeof kernel));
    }
    *handle = map_get(&code->kernels, key);
    return CUDA_SUCCESS;
}

/* 0 if there is no such global. */
static size_t global_size(const struct image_member *member, const char *name)
{
    if (member->kind == IMAGE_PTX) {
        struct ptx_cursor cursor;
        struct ptx_definition found;
        return find_definition(member->payload, name, &cursor, &found) && !found.is_kernel ? found.size : 0;
    }
    struct bytes symbols, names;
    if (!elf_section_named(member->payload, ".symtab", "", &symbols) ||
        !elf_section_named(member->payload, ".strtab", "", &names))
        return 0;
    Elf64_Sym symbol;
    for (size_t offset = 0; offset + sizeof symbol <= symbols.size; offset += sizeof symbol) {
        memcpy(&symbol, symbols.data + offset, sizeof symbol);
        if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC && symbol.st_name < names.size &&
            strcmp((const char *)names.data + symbol.st_name, name) == 0)
            return symbol.st_size;
    }
    return 0;
}

CUresult code_find_global(struct code *code, const char *name, CUdeviceptr *address, size_t *size)
{
    size_t found_size = global_size(&code->member, name);
    if (found_size == 0)
        return CUDA_ERROR_NOT_FOUND;
    uint64_t key = hash_bytes(name, strlen(name));
    CUdeviceptr storage = (CUdeviceptr)map_get(&code->globals, key);
    if (!storage && device_allocate(&storage, found_size) != CUDA_SUCCESS)
        return CUDA_ERROR_OUT_OF_MEMORY;
    map_put(&code->globals, key, (void *)storage);
    if (address)
        *address = storage;
    if (size)
        *size = found_size;
    return CUDA_SUCCESS;
}
