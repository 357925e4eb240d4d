/* AMDGPU code objects, version 3 and later, whose notes describe their kernels in MessagePack. */
#include <elf.h>

#include "format/image/elf_sections.h"
#include "format/image/msgpack.h"
#include "format/image/readers.h"

enum {
    NOTE_AMDGPU_METADATA = 32,
    NOTE_ALIGNMENT = 4,
};

/* An object linked from several parts keeps one note for each. */
struct metadata_cursor {
    size_t section;
    struct bytes notes;
};

static bool next_metadata(struct bytes image, struct metadata_cursor *cursor, struct bytes *metadata)
{
    while (cursor->notes.size || cursor->section < elf_section_count(image)) {
        struct bytes note = cursor->notes;
        if (!note.size) {
            struct elf_section section = elf_section_at(image, cursor->section++);
            if (section.type == SHT_NOTE)
                cursor->notes = section.content;
            continue;
        }
        uint64_t offset = sizeof(Elf64_Nhdr) + aligned_up(field_of(note, Elf64_Nhdr, n_namesz), NOTE_ALIGNMENT);
        uint64_t size = field_of(note, Elf64_Nhdr, n_descsz);
        cursor->notes = part_from(note, offset + aligned_up(size, NOTE_ALIGNMENT));
        if (field_of(note, Elf64_Nhdr, n_type) == NOTE_AMDGPU_METADATA) {
            *metadata = part_at(note, offset, size);
            return true;
        }
    }
    return false;
}

void amd_object_describe(struct image_member *member)
{
    struct metadata_cursor cursor = {0};
    struct bytes metadata;
    if (next_metadata(member->payload, &cursor, &metadata))
        member_name_amd_target(member, msgpack_string(msgpack_lookup(metadata, "amdhsa.target")));
}

static void list_arguments(struct bytes kernel, struct parameter_list *list)
{
    struct msgpack_items arguments = msgpack_items_of(msgpack_lookup(kernel, ".args"));
    for (struct bytes argument; msgpack_next_item(&arguments, &argument);) {
        /* The runtime fills in the hidden ones; the program passes nothing for them. */
        if (!part_starts_with(msgpack_string(msgpack_lookup(argument, ".value_kind")), "hidden_"))
            parameter_list_set(list, (uint64_t)list->count, msgpack_unsigned(msgpack_lookup(argument, ".offset")),
                               msgpack_unsigned(msgpack_lookup(argument, ".size")));
    }
}

bool amd_object_parameters(struct bytes image, const char *kernel, struct parameter_list *list)
{
    struct metadata_cursor cursor = {0};
    for (struct bytes metadata; next_metadata(image, &cursor, &metadata);) {
        struct msgpack_items kernels = msgpack_items_of(msgpack_lookup(metadata, "amdhsa.kernels"));
        for (struct bytes candidate; msgpack_next_item(&kernels, &candidate);) {
            if (part_is(msgpack_string(msgpack_lookup(candidate, ".name")), kernel)) {
                list_arguments(candidate, list);
                return true;
            }
        }
    }
    return false;
}
