/* NVIDIA's container: a header, then members that each have a header and a payload. */
#include "format/image/readers.h"

struct fatbin_header {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t members_size;
};

struct member_header {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t padded_size;
    uint32_t packed_size, options_offset;
    uint16_t minor_version, major_version;
    uint32_t architecture, name_offset, name_size;
    uint64_t flags, reserved, unpacked_size;
};

enum {
    KIND_PTX = 1,
    KIND_CUBIN = 2,
    KIND_LTO_IR = 8,
};

enum {
    FLAG_ZLIB = 0x1000,
    FLAG_LZ4 = 0x2000,
    FLAG_ZSTD = 0x8000,
    FLAG_ARCHITECTURE_SPECIFIC = 0x100000,
    FLAG_FAMILY_SPECIFIC = 0x200000,
};

static uint64_t first_member_offset(struct bytes image)
{
    return later_of(field_of(image, struct fatbin_header, header_size), sizeof(struct fatbin_header));
}

uint64_t fatbin_extent(struct bytes start)
{
    return range_end(first_member_offset(start), field_of(start, struct fatbin_header, members_size));
}

static enum image_kind member_kind(uint64_t kind)
{
    switch (kind) {
    case KIND_PTX:
        return IMAGE_PTX;
    case KIND_CUBIN:
        return IMAGE_CUBIN;
    case KIND_LTO_IR:
        return IMAGE_LTO_IR;
    default:
        return IMAGE_UNKNOWN;
    }
}

static enum image_packing member_packing(uint64_t flags)
{
    if (flags & FLAG_ZSTD)
        return IMAGE_ZSTD;
    if (flags & FLAG_LZ4)
        return IMAGE_LZ4;
    return flags & FLAG_ZLIB ? IMAGE_ZLIB : IMAGE_PLAIN;
}

static void describe_member(struct bytes header, struct bytes payload, struct image_member *member)
{
    uint64_t flags = field_of(header, struct member_header, flags);
    member->kind = member_kind(field_of(header, struct member_header, kind));
    member->packing = member_packing(flags);
    member->payload = payload;
    member->unpacked_size = payload.size;
    if (member->packing != IMAGE_PLAIN) {
        member->payload = part_up_to(payload, field_of(header, struct member_header, packed_size));
        member->unpacked_size = field_of(header, struct member_header, unpacked_size);
    } else if (member->kind == IMAGE_CUBIN) {
        cubin_describe(member);
    }

    /* The driver chooses by this header, so it outranks what the payload says. */
    member->architecture = (unsigned)field_of(header, struct member_header, architecture);
    if (flags & (FLAG_ARCHITECTURE_SPECIFIC | FLAG_FAMILY_SPECIFIC))
        member->variant = flags & FLAG_ARCHITECTURE_SPECIFIC ? 'a' : 'f';
    if (member->kind == IMAGE_PTX)
        member->ptx_version = (unsigned)(field_of(header, struct member_header, major_version) * 10 +
                                         field_of(header, struct member_header, minor_version));
    member_name_nvidia_target(member);
}

bool fatbin_next_member(struct bytes image, size_t *cursor, struct image_member *member)
{
    uint64_t offset = *cursor ? *cursor : first_member_offset(image);
    struct bytes rest = part_from(part_up_to(image, fatbin_extent(image)), offset);
    uint64_t header_size = field_of(rest, struct member_header, header_size);
    uint64_t padded_size = field_of(rest, struct member_header, padded_size);
    if (header_size < offsetof(struct member_header, reserved) || !range_fits(rest, header_size, padded_size))
        return false;

    describe_member(part_up_to(rest, header_size), part_at(rest, header_size, padded_size), member);
    *cursor = offset + header_size + padded_size;
    return true;
}
