/* Choosing the member of an image that fits the device, and handing PTX to the JIT compiler. */
#include "base/allocate.h"
#include "code.h"
#include "test/fake/compilers/compilers.h"

#include <dlfcn.h>
#include <stdio.h>

#define JIT_LIBRARY "libnvidia-ptxjitcompiler.so.1"

static size_t trust_caller(const void *address, size_t wanted)
{
    (void)address;
    return wanted;
}

static struct bytes copy_image(const void *pointer)
{
    bool cut;
    struct bytes image = image_locate(pointer, trust_caller, &cut);
    uint8_t *copy = memcpy(reallocate(NULL, image.size + 1), image.data, image.size);
    copy[image.size] = 0;
    return (struct bytes){copy, image.size};
}

/* The search for the compiler happens once, and its failure has a different code the second time. */
static CUresult compile(const struct image_member *member, char log[COMPILER_LOG_SIZE])
{
    static bool searched;
    static __typeof__(compile_ptx) *compiler;
    if (searched && !compiler)
        return CUDA_ERROR_UNKNOWN;
    if (!searched) {
        searched = true;
        void *library = dlopen(JIT_LIBRARY, RTLD_NOW);
        compiler = library ? dlsym(library, "compile_ptx") : NULL;
    }
    if (!compiler) {
        snprintf(log, COMPILER_LOG_SIZE, "error   : Unable to load library '" JIT_LIBRARY "'");
        return CUDA_ERROR_JIT_COMPILER_NOT_FOUND;
    }
    return compiler(member, device_architecture(), log);
}

static CUresult choose_member(struct bytes image, struct image_member *chosen, char log[COMPILER_LOG_SIZE])
{
    enum image_kind kind = image_kind_of(image);
    if ((kind != IMAGE_PTX && kind != IMAGE_CUBIN && kind != IMAGE_FATBIN) || image_is_cut_short(image))
        return CUDA_ERROR_INVALID_IMAGE;

    struct image_member member;
    for (size_t cursor = 0; chosen->kind != IMAGE_CUBIN && image_next_member(image, &cursor, &member);) {
        bool not_newer = member.architecture <= device_architecture();
        if ((member.kind == IMAGE_CUBIN && not_newer && member.architecture / 10 == device_architecture() / 10) ||
            (member.kind == IMAGE_PTX && (not_newer || kind == IMAGE_PTX)))
            *chosen = member;
    }
    if (chosen->kind == IMAGE_UNKNOWN)
        return CUDA_ERROR_NO_BINARY_FOR_GPU;
    if (chosen->packing != IMAGE_PLAIN)
        return CUDA_ERROR_NOT_SUPPORTED;
    return chosen->kind == IMAGE_PTX ? compile(chosen, log) : CUDA_SUCCESS;
}

static void **option_value(struct jit_options options, CUjit_option name)
{
    for (unsigned index = 0; index < options.count; index++)
        if (options.names[index] == name)
            return &options.values[index];
    return NULL;
}

/* The size option comes back as the length of the text. */
static void return_log(struct jit_options options, CUjit_option buffer_name, CUjit_option size_name, const char *log)
{
    void **buffer = option_value(options, buffer_name), **size = option_value(options, size_name);
    if (!buffer || !*buffer || !size || (unsigned)(uintptr_t)*size == 0)
        return;
    snprintf(*buffer, (unsigned)(uintptr_t)*size, "%s", log);
    *size = (void *)strlen(*buffer);
}

void code_load(struct code *code, const void *image, struct jit_options options)
{
    char log[COMPILER_LOG_SIZE] = "";
    code->result = choose_member(copy_image(image), &code->member, log);
    return_log(options, CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, log);
    return_log(options, CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, "");
    if (code->result == CUDA_SUCCESS)
        return;
    log_message("%s", log[0] ? "JIT compilation failed" : "Error handling fatbinary");
    /* The real driver says this after every failed load, whatever the cause. */
    log_message("No device code available for GPU ISA %d", device_architecture());
}
