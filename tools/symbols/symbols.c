#include "tools/symbols/symbols.h"

#include "format/image/fields.h"
#include "format/image/ptx.h"
#include "tools/support/text.h"
#include "tools/symbols/listing.h"

#define NAME_BUDGET ((size_t)256 << 20)
#define UNPACKED_BUDGET (4 * UNPACKED_MEMBER_LIMIT)

static bool spend(size_t *left, size_t amount)
{
    if (amount > *left)
        return false;
    *left -= amount;
    return true;
}

bool listing_add(struct listing *listing, struct bytes name, bool is_kernel, uint64_t size)
{
    if (!spend(&listing->name_bytes_left, name.size + sizeof(struct symbol)))
        return false;
    if (is_kernel ? name.size > 0 : !image_name_is_compilers(name))
        *array_push(&listing->contents->symbols) = (struct symbol){string_copy(name), is_kernel, size};
    return true;
}

static bool list_ptx_symbols(struct listing *listing, struct bytes text)
{
    struct ptx_cursor cursor = {.rest = text};
    for (struct ptx_definition definition; ptx_next_definition(&cursor, &definition);)
        if (!listing_add(listing, definition.name, definition.is_kernel, definition.size))
            return false;
    return true;
}

static bool list_member(struct listing *listing, struct image_member *member)
{
    if (member->kind != IMAGE_PTX && member->kind != IMAGE_CUBIN && member->kind != IMAGE_AMD_OBJECT)
        return false;
    if (!spend(&listing->unpacked_bytes_left, member->unpacked_size))
        return false;
    size_t size;
    uint8_t *code = image_member_unpack(member, &size);
    if (!code)
        return false;

    /* Only the unpacked code says which toolkit made it. */
    struct image_member unpacked;
    size_t cursor = 0;
    bool complete = image_next_member((struct bytes){code, size}, &cursor, &unpacked) && unpacked.kind == member->kind;
    if (complete) {
        member->toolkit = unpacked.toolkit;
        complete = member->kind == IMAGE_PTX ? list_ptx_symbols(listing, unpacked.payload)
                                             : list_elf_symbols(listing, member->kind, code, size);
    }
    free(code);
    return complete;
}

/* The bundle inside a compressed one, or else the image itself. */
static struct bytes without_outer_packing(struct bytes image, struct image_contents *contents)
{
    struct image_member whole;
    size_t cursor = 0, size = 0;
    if (image_next_member(image, &cursor, &whole) && whole.kind == IMAGE_HIP_BUNDLE && whole.packing != IMAGE_PLAIN)
        contents->unpacked = image_member_unpack(&whole, &size);
    return contents->unpacked ? (struct bytes){contents->unpacked, size} : image;
}

/* Among equal names, the one whose size is known comes first. */
static int compare_symbols(const void *first, const void *second)
{
    const struct symbol *left = first, *right = second;
    int order = strcmp(left->name, right->name);
    return order ? order : (left->size < right->size) - (left->size > right->size);
}

static void sort_without_repeats(struct image_contents *contents)
{
    if (!contents->symbols.count)
        return;
    struct symbol *symbols = contents->symbols.items;
    qsort(symbols, contents->symbols.count, sizeof *symbols, compare_symbols);
    size_t kept = 1;
    for (size_t index = 1; index < contents->symbols.count; index++) {
        if (strcmp(symbols[index].name, symbols[kept - 1].name) == 0)
            free(symbols[index].name);
        else
            symbols[kept++] = symbols[index];
    }
    contents->symbols.count = kept;
}

void image_contents_read(struct bytes image, struct image_contents *contents)
{
    *contents = (struct image_contents){.kind = image_kind_of(image), .incomplete = image_is_cut_short(image)};
    image = without_outer_packing(image, contents);

    struct listing listing = {contents, NAME_BUDGET, UNPACKED_BUDGET};
    struct image_member member;
    for (size_t cursor = 0; image_next_member(image, &cursor, &member);) {
        if (!list_member(&listing, &member))
            contents->incomplete = true;
        *array_push(&contents->members) = member;
    }
    if (!contents->members.count || image_is_cut_short(image))
        contents->incomplete = true;
    sort_without_repeats(contents);
}

void image_contents_free(struct image_contents *contents)
{
    array_each (symbol, &contents->symbols)
        free(symbol->name);
    array_free(&contents->symbols);
    array_free(&contents->members);
    free(contents->unpacked);
    contents->unpacked = NULL;
}
