/* Gathering the symbols of an image's members, within a budget that a forged image cannot exceed. */
#pragma once

#include "tools/symbols/symbols.h"

struct listing {
    struct image_contents *contents;
    size_t name_bytes_left, unpacked_bytes_left;
};

/* Copies the name, unless the compiler made it up. False once the budget is spent. */
bool listing_add(struct listing *listing, struct bytes name, bool is_kernel, uint64_t size);

/* Lists a cubin or an AMD code object, which libelf needs writable. False if it could not be read in full. */
bool list_elf_symbols(struct listing *listing, enum image_kind kind, uint8_t *image, size_t size);
