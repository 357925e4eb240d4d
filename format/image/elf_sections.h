/* The sections of a 64-bit little-endian ELF image, for the shim, which cannot carry libelf. */
#pragma once

#include "base/bytes.h"

struct elf_section {
    uint32_t type;
    struct bytes content; /* empty if it lies outside the image */
};

size_t elf_section_count(struct bytes image);
struct elf_section elf_section_at(struct bytes image, size_t index);
struct bytes elf_section_name(struct bytes image, size_t index);

/* Finds the section whose name is `prefix` followed by `name`. */
bool elf_section_named(struct bytes image, const char *prefix, const char *name, struct bytes *content);
