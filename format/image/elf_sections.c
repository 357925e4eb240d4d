#include "format/image/elf_sections.h"

#include <elf.h>

#include "format/image/readers.h"

static struct bytes section_header(struct bytes image, uint64_t index)
{
    uint64_t offset = range_end(field_of(image, Elf64_Ehdr, e_shoff), index * sizeof(Elf64_Shdr));
    return part_at(image, offset, sizeof(Elf64_Shdr));
}

/* A count too large for the file header is kept in the first section's header. */
static uint64_t promised_section_count(struct bytes image)
{
    if (!field_of(image, Elf64_Ehdr, e_shoff))
        return 0;
    uint64_t count = field_of(image, Elf64_Ehdr, e_shnum);
    return count ? count : later_of(1, (uint32_t)field_of(section_header(image, 0), Elf64_Shdr, sh_size));
}

size_t elf_section_count(struct bytes image)
{
    uint64_t promised = promised_section_count(image);
    size_t present = part_from(image, field_of(image, Elf64_Ehdr, e_shoff)).size / sizeof(Elf64_Shdr);
    return promised < present ? promised : present;
}

struct elf_section elf_section_at(struct bytes image, size_t index)
{
    struct bytes header = section_header(image, index);
    return (struct elf_section){
        .type = (uint32_t)field_of(header, Elf64_Shdr, sh_type),
        .content = part_at(image, field_of(header, Elf64_Shdr, sh_offset), field_of(header, Elf64_Shdr, sh_size)),
    };
}

static struct bytes section_names(struct bytes image)
{
    uint64_t index = field_of(image, Elf64_Ehdr, e_shstrndx);
    if (index == SHN_XINDEX)
        index = field_of(section_header(image, 0), Elf64_Shdr, sh_link);
    return elf_section_at(image, index).content;
}

struct bytes elf_section_name(struct bytes image, size_t index)
{
    return part_before_nul(
        part_from(section_names(image), field_of(section_header(image, index), Elf64_Shdr, sh_name)));
}

bool elf_section_named(struct bytes image, const char *prefix, const char *name, struct bytes *content)
{
    struct bytes names = section_names(image);
    struct bytes name_and_nul = {(const uint8_t *)name, strlen(name) + 1};
    for (size_t index = 0, count = elf_section_count(image); index < count; index++) {
        struct bytes candidate = part_from(names, field_of(section_header(image, index), Elf64_Shdr, sh_name));
        if (part_starts_with(candidate, prefix) &&
            bytes_equal(part_at(candidate, strlen(prefix), name_and_nul.size), name_and_nul)) {
            *content = elf_section_at(image, index).content;
            return true;
        }
    }
    return false;
}

/* A relocatable cubin gives its shared and zeroed memory vendor types, whose sizes take no room in the file. */
static bool takes_file_space(uint64_t type)
{
    return type != SHT_NULL && type != SHT_NOBITS && type < SHT_LOPROC;
}

uint64_t elf_image_extent(struct bytes start)
{
    if (start.size < sizeof(Elf64_Ehdr))
        return sizeof(Elf64_Ehdr);

    uint64_t sections_size = promised_section_count(start) * sizeof(Elf64_Shdr);
    uint64_t segments_size = field_of(start, Elf64_Ehdr, e_phnum) * sizeof(Elf64_Phdr);
    uint64_t extent = later_of(range_end(field_of(start, Elf64_Ehdr, e_shoff), sections_size),
                               range_end(field_of(start, Elf64_Ehdr, e_phoff), segments_size));
    for (size_t index = 0, count = elf_section_count(start); index < count; index++) {
        struct bytes header = section_header(start, index);
        uint64_t end = range_end(field_of(header, Elf64_Shdr, sh_offset), field_of(header, Elf64_Shdr, sh_size));
        if (takes_file_space(field_of(header, Elf64_Shdr, sh_type)))
            extent = later_of(extent, end);
    }
    return later_of(extent, sizeof(Elf64_Ehdr));
}
