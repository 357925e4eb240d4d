/* What each image format supplies to image.c, and the few helpers that the formats share. */
#pragma once

#include "format/image/fields.h"
#include "format/image/image.h"

/* Where a reader stores a kernel's parameters. `count` goes on past `capacity`. */
struct parameter_list {
    struct image_parameter *items;
    int capacity, count;
};

/* Far above what any GPU takes; it keeps a forged count from overflowing. */
enum {
    PARAMETER_LIMIT = 1 << 16
};

void parameter_list_set(struct parameter_list *list, uint64_t index, uint64_t offset, uint64_t size);

/* Spells `target` from the member's kind, architecture and variant. */
void member_name_nvidia_target(struct image_member *member);

/* Takes `target` from an identifier such as "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-". */
void member_name_amd_target(struct image_member *member, struct bytes identifier);

/*
 * The *_extent functions give the size that the headers promise, as far as `start` shows them. When that exceeds
 * start.size, asking again with more bytes may give a larger answer.
 */
uint64_t elf_image_extent(struct bytes start);
uint64_t fatbin_extent(struct bytes start);
uint64_t bundle_extent(struct bytes start);
uint64_t packed_bundle_extent(struct bytes start);

/* The same, for an image of any kind; 0 if its format states no size. */
uint64_t image_extent(struct bytes start);

bool fatbin_next_member(struct bytes image, size_t *cursor, struct image_member *member);
bool bundle_next_member(struct bytes image, size_t *cursor, struct image_member *member);

/* These fill in what a member's payload says about itself. */
void ptx_describe(struct image_member *member);
void cubin_describe(struct image_member *member);
void amd_object_describe(struct image_member *member);
void packed_bundle_describe(struct image_member *member);

/* False if the image does not define `kernel`. */
bool ptx_parameters(struct bytes image, const char *kernel, struct parameter_list *list);
bool cubin_parameters(struct bytes image, const char *kernel, struct parameter_list *list);
bool amd_object_parameters(struct bytes image, const char *kernel, struct parameter_list *list);

bool ptx_is_recognized(struct bytes image);

/* The CUDA release named by a tool's banner ("..., release 12.4, ..."), as in image_member.toolkit. */
unsigned toolkit_in_banner(struct bytes text);
