/* Clang's offload bundles, which carry HIP code: a table of entries, or a whole bundle compressed ("CCOB"). */
#include "format/image/readers.h"

struct bundle_header {
    char magic[24];
    uint64_t entry_count;
};

/* Each is followed by its identifier. */
struct entry_header {
    uint64_t offset, size, identifier_size;
};

struct entry {
    uint64_t offset, size, table_end;
    struct bytes identifier;
};

enum {
    ENTRY_LIMIT = 1024
};

static uint64_t entry_count(struct bytes image)
{
    uint64_t count = field_of(image, struct bundle_header, entry_count);
    return count < ENTRY_LIMIT ? count : ENTRY_LIMIT;
}

static struct entry entry_at(struct bytes image, uint64_t position)
{
    struct bytes header = part_at(image, position, sizeof(struct entry_header));
    uint64_t identifier_offset = range_end(position, sizeof(struct entry_header));
    uint64_t identifier_size = field_of(header, struct entry_header, identifier_size);
    return (struct entry){
        .offset = field_of(header, struct entry_header, offset),
        .size = field_of(header, struct entry_header, size),
        .table_end = range_end(identifier_offset, identifier_size),
        .identifier = part_at(image, identifier_offset, identifier_size),
    };
}

uint64_t bundle_extent(struct bytes start)
{
    struct entry entry = {.table_end = sizeof(struct bundle_header)};
    uint64_t extent = entry.table_end;
    for (uint64_t left = entry_count(start); left && entry.table_end <= start.size; left--) {
        entry = entry_at(start, entry.table_end);
        extent = later_of(extent, later_of(entry.table_end, range_end(entry.offset, entry.size)));
    }
    return extent;
}

/* The cursor counts the entries that have been passed. */
bool bundle_next_member(struct bytes image, size_t *cursor, struct image_member *member)
{
    struct entry entry = {.table_end = sizeof(struct bundle_header)};
    for (uint64_t index = 0; index < entry_count(image); index++) {
        entry = entry_at(image, entry.table_end);
        if (entry.table_end > image.size || !range_fits(image, entry.offset, entry.size))
            return false;
        if (index < *cursor || part_starts_with(entry.identifier, "host-"))
            continue;

        member->payload = part_at(image, entry.offset, entry.size);
        member->unpacked_size = entry.size;
        member->kind = image_kind_of(member->payload);
        member_name_amd_target(member, entry.identifier);
        *cursor = index + 1;
        return true;
    }
    return false;
}

/* Sizes and an 8-byte hash follow. Version 1 has only the unpacked size, 2 puts the total first, and 3 widens both. */
struct packed_header {
    char magic[4];
    uint16_t version, method;
};

enum {
    METHOD_ZLIB = 0,
    HASH_SIZE = 8,
};

struct packed_layout {
    uint64_t header_size, total_size, unpacked_size;
    enum image_packing packing;
};

static struct packed_layout packed_layout_of(struct bytes image)
{
    uint64_t version = field_of(image, struct packed_header, version);
    size_t width = version >= 3 ? 8 : 4;
    size_t total_width = version >= 2 ? width : 0;
    return (struct packed_layout){
        .header_size = sizeof(struct packed_header) + total_width + width + HASH_SIZE,
        .total_size = number_at(image, sizeof(struct packed_header), total_width),
        .unpacked_size = number_at(image, sizeof(struct packed_header) + total_width, width),
        .packing = field_of(image, struct packed_header, method) == METHOD_ZLIB ? IMAGE_ZLIB : IMAGE_ZSTD,
    };
}

/* Walks a frame's block headers (RFC 8878). Unlike zstd's own function, this says how much more is needed. */
static uint64_t zstd_frame_extent(struct bytes start)
{
    enum {
        DESCRIPTOR_OFFSET = 4,
        SINGLE_SEGMENT = 0x20,
        HAS_CHECKSUM = 0x4,
        BLOCK_HEADER_SIZE = 3,
        RUN_BLOCK = 1
    };
    static const uint8_t dictionary_widths[] = {0, 1, 2, 4}, content_size_widths[] = {0, 2, 4, 8};

    uint64_t descriptor = number_at(start, DESCRIPTOR_OFFSET, 1);
    uint64_t size_width = content_size_widths[descriptor >> 6 & 3];
    uint64_t position = DESCRIPTOR_OFFSET + 1 + dictionary_widths[descriptor & 3] +
                        (descriptor & SINGLE_SEGMENT ? later_of(size_width, 1) : size_width + 1);
    while (range_fits(start, position, BLOCK_HEADER_SIZE)) {
        uint64_t block = number_at(start, position, BLOCK_HEADER_SIZE);
        position += BLOCK_HEADER_SIZE + ((block >> 1 & 3) == RUN_BLOCK ? 1 : block >> 3);
        /* A zero header ends the walk too: it is zeroed memory, not a frame. */
        if (block & 1 || !block)
            return position + (descriptor & HAS_CHECKSUM ? 4 : 0);
    }
    return position + BLOCK_HEADER_SIZE;
}

/* Version 1 with zlib cannot be measured without inflating it, so only its header counts. */
uint64_t packed_bundle_extent(struct bytes start)
{
    struct packed_layout layout = packed_layout_of(start);
    if (!layout.total_size && layout.packing == IMAGE_ZSTD)
        return layout.header_size + zstd_frame_extent(part_from(start, layout.header_size));
    return later_of(layout.header_size, layout.total_size);
}

void packed_bundle_describe(struct image_member *member)
{
    struct bytes image = member->payload;
    struct packed_layout layout = packed_layout_of(image);
    if (layout.total_size || layout.packing == IMAGE_ZSTD)
        image = part_up_to(image, packed_bundle_extent(image));
    member->packing = layout.packing;
    member->unpacked_size = layout.unpacked_size;
    member->payload = part_from(image, layout.header_size);
}
