/* Fuzzes what the shim and the tools do with an image of the kind that this program is named after. */
#include <errno.h>
#include <stdlib.h>

#include "test/fuzz/fuzz.h"
#include "tools/symbols/symbols.h"

enum {
    KERNELS_TRIED = 3
};

static struct bytes input;

static size_t readable(const void *address, size_t wanted)
{
    size_t offset = (uintptr_t)address - (uintptr_t)input.data;
    size_t left = offset < input.size ? input.size - offset : 0;
    return left < wanted ? left : wanted;
}

static void require_inside(struct bytes part)
{
    if (readable(part.data, part.size) != part.size)
        abort();
}

static enum image_kind fuzzed_kind(void)
{
    const char *name = program_invocation_short_name;
    return strcmp(name, "ptx") == 0      ? IMAGE_PTX
           : strcmp(name, "cubin") == 0  ? IMAGE_CUBIN
           : strcmp(name, "fatbin") == 0 ? IMAGE_FATBIN
                                         : IMAGE_HIP_BUNDLE;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    input = (struct bytes){data, size};
    bool is_cut;
    require_inside(image_locate(data, readable, &is_cut));
    if (image_kind_of(input) != fuzzed_kind())
        return 0;

    struct image_member member;
    for (size_t cursor = 0; image_next_member(input, &cursor, &member);)
        require_inside(member.payload);

    struct image_contents contents;
    image_contents_read(input, &contents);
    unsigned tried = 0;
    array_each (symbol, &contents.symbols) {
        struct image_parameter parameters[4];
        if (symbol->is_kernel && tried++ < KERNELS_TRIED)
            image_kernel_parameters(input, symbol->name, parameters, COUNT_OF(parameters));
        free(demangle(symbol->name));
    }
    image_contents_free(&contents);
    return 0;
}
