#include <gelf.h>

#include "format/image/fields.h"
#include "tools/symbols/libelf_start.h"
#include "tools/symbols/listing.h"

enum {
    CUDA_ENTRY_FLAG = 0x10,
    STT_CUDA_OBJECT = 13, /* a variable in a relocatable cubin */
};

static const char *section_name(Elf *elf, size_t index)
{
    size_t names;
    GElf_Shdr header;
    if (elf_getshdrstrndx(elf, &names) != 0 || !gelf_getshdr(elf_getscn(elf, index), &header))
        return "";
    const char *name = elf_strptr(elf, names, header.sh_name);
    return name ? name : "";
}

static bool is_cuda_global(Elf *elf, const GElf_Sym *symbol)
{
    if (GELF_ST_TYPE(symbol->st_info) != STT_OBJECT && GELF_ST_TYPE(symbol->st_info) != STT_CUDA_OBJECT)
        return false;
    if (symbol->st_shndx >= SHN_LORESERVE)
        return true;
    return cubin_section_holds_globals(bytes_of(section_name(elf, symbol->st_shndx)));
}

static bool add_cuda_symbol(struct listing *listing, Elf *elf, const GElf_Sym *symbol, const char *name)
{
    if (GELF_ST_TYPE(symbol->st_info) == STT_FUNC && (symbol->st_other & CUDA_ENTRY_FLAG))
        return listing_add(listing, bytes_of(name), true, 0);
    return !is_cuda_global(elf, symbol) || listing_add(listing, bytes_of(name), false, symbol->st_size);
}

/* An AMD kernel is known by its descriptor, an object named NAME.kd. */
static bool add_amd_symbol(struct listing *listing, const GElf_Sym *symbol, const char *name)
{
    if (GELF_ST_TYPE(symbol->st_info) != STT_OBJECT || GELF_ST_BIND(symbol->st_info) == STB_LOCAL)
        return true;
    if (ends_with(name, ".kd"))
        return listing_add(listing, part_up_to(bytes_of(name), strlen(name) - strlen(".kd")), true, 0);
    return listing_add(listing, bytes_of(name), false, symbol->st_size);
}

static bool list_table(struct listing *listing, enum image_kind kind, Elf *elf, Elf_Scn *table, size_t names)
{
    Elf_Data *data = elf_getdata(table, NULL);
    GElf_Sym symbol;
    for (int index = 0; data && gelf_getsym(data, index, &symbol); index++) {
        if (symbol.st_shndx == SHN_UNDEF)
            continue;
        const char *name = elf_strptr(elf, names, symbol.st_name);
        if (!name)
            return false;
        if (kind == IMAGE_CUBIN ? !add_cuda_symbol(listing, elf, &symbol, name)
                                : !add_amd_symbol(listing, &symbol, name))
            return false;
    }
    return data != NULL;
}

bool list_elf_symbols(struct listing *listing, enum image_kind kind, uint8_t *image, size_t size)
{
    libelf_start();
    Elf *elf = elf_memory((char *)image, size);
    bool complete = false;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)) {
            complete = list_table(listing, kind, elf, section, header.sh_link);
            break;
        }
    }
    elf_end(elf);
    return complete;
}
