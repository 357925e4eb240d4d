/* NVIDIA's ELF code objects. */
#include <elf.h>

#include "format/image/elf_sections.h"
#include "format/image/readers.h"

/* ABI 7 keeps the architecture in the low byte of e_flags. ABI 8 (Blackwell, and all of CUDA 13) moved it up. */
enum {
    FIRST_NEW_ABI = 8,
    OLD_FLAG_ARCHITECTURE_SPECIFIC = 0x800,
    NEW_FLAG_ARCHITECTURE_SPECIFIC = 0x8, /* CUDA 12 only: 13 uses .nv.compat */
};

/* The .nv.info and .nv.compat sections are lists of attributes: a form byte, a code byte, and a value or its size. */
enum {
    ATTRIBUTE_HEADER_SIZE = 4,
    FORM_SIZED = 4,
    COMPAT_ARCHITECTURE_SPECIFIC = 0x09,
    INFO_PARAMETER = 0x17,
    INFO_LARGE_PARAMETER = 0x45, /* used when a kernel's parameters exceed 4 KiB */
    PARAMETER_SIZE_SHIFT = 18,
};

struct parameter_attribute {
    uint32_t index;
    uint16_t ordinal, offset;
    uint32_t size_and_flags;
};

struct attribute {
    uint8_t code;
    struct bytes value;
};

static bool next_attribute(struct bytes *rest, struct attribute *attribute)
{
    bool sized = number_at(*rest, 0, 1) == FORM_SIZED;
    uint64_t size = sized ? number_at(*rest, 2, 2) : 0;
    if (!range_fits(*rest, ATTRIBUTE_HEADER_SIZE, size))
        return false;
    attribute->code = (uint8_t)number_at(*rest, 1, 1);
    attribute->value = sized ? part_at(*rest, ATTRIBUTE_HEADER_SIZE, size) : part_at(*rest, 2, 2);
    *rest = part_from(*rest, ATTRIBUTE_HEADER_SIZE + size);
    return true;
}

static bool compat_says_architecture_specific(struct bytes image)
{
    struct bytes rest = {0};
    elf_section_named(image, ".nv.", "compat", &rest);
    for (struct attribute attribute; next_attribute(&rest, &attribute);)
        if (attribute.code == COMPAT_ARCHITECTURE_SPECIFIC)
            return number_at(attribute.value, 0, 1) != 0;
    return false;
}

/* A family ('f') cubin has the header of a plain one, and runs on the same GPUs: only a fatbin tells them apart. */
void cubin_describe(struct image_member *member)
{
    struct bytes image = member->payload;
    uint64_t flags = field_of(image, Elf64_Ehdr, e_flags);
    bool specific;
    if (number_at(image, EI_ABIVERSION, 1) < FIRST_NEW_ABI) {
        unsigned release = (uint8_t)field_of(image, Elf64_Ehdr, e_version); /* 118 for 11.8 */
        member->architecture = flags & 0xff;
        member->toolkit = release < 10 ? 0 : release / 10 * 1000 + release % 10 * 10;
        specific = flags & OLD_FLAG_ARCHITECTURE_SPECIFIC;
    } else {
        struct bytes tool_note = {0};
        elf_section_named(image, ".note.nv.", "tkinfo", &tool_note);
        member->architecture = flags >> 8 & 0xff;
        member->toolkit = toolkit_in_banner(tool_note);
        specific = (flags & NEW_FLAG_ARCHITECTURE_SPECIFIC) || compat_says_architecture_specific(image);
    }
    member->variant = specific ? 'a' : 0;
    member_name_nvidia_target(member);
}

bool cubin_parameters(struct bytes image, const char *kernel, struct parameter_list *list)
{
    /* Device functions have an info section too, but only a kernel has a bank of parameters. */
    struct bytes bank, rest;
    if (!elf_section_named(image, ".nv.constant0.", kernel, &bank) ||
        !elf_section_named(image, ".nv.info.", kernel, &rest) || !rest.size)
        return false;

    for (struct attribute attribute; next_attribute(&rest, &attribute);) {
        if (attribute.code != INFO_PARAMETER && attribute.code != INFO_LARGE_PARAMETER)
            continue;
        uint64_t packed = field_of(attribute.value, struct parameter_attribute, size_and_flags);
        parameter_list_set(list, field_of(attribute.value, struct parameter_attribute, ordinal),
                           field_of(attribute.value, struct parameter_attribute, offset),
                           attribute.code == INFO_PARAMETER ? packed >> PARAMETER_SIZE_SHIFT : packed & 0xffff);
    }
    return true;
}

bool cubin_section_holds_globals(struct bytes name)
{
    return part_starts_with(name, ".nv.global") ||
           (part_starts_with(name, ".nv.constant") && !part_starts_with(name, ".nv.constant0"));
}
