/* Measuring an image from a bare pointer. No byte is read until `readable` has vouched for it. */
#include "format/image/readers.h"

enum {
    CUDA_WRAPPER_MAGIC = 0x466243b1,
    HIP_WRAPPER_MAGIC = 0x48495046,
    LEADING_SIZE = 32, /* enough to tell every format apart */
    FIRST_TEXT_STEP = 4096,
};

/* A header that promises more is damaged, and following it would sweep up the program's own memory. */
static const uint64_t LARGEST_IMAGE = UINT32_MAX;

/* What nvcc and hipcc register. In nvcc's version 2, `image` is the result of linking the device code. */
struct wrapper {
    uint32_t magic, version;
    const void *image;
};

static bool extend(struct bytes *image, size_t wanted, image_readable *readable)
{
    image->size += readable(image->data + image->size, wanted - image->size);
    return image->size >= wanted;
}

static struct bytes leading_bytes(const void *pointer, image_readable *readable)
{
    return (struct bytes){pointer, pointer ? readable(pointer, LEADING_SIZE) : 0};
}

static bool is_wrapper(struct bytes start)
{
    uint64_t magic = field_of(start, struct wrapper, magic);
    return magic == CUDA_WRAPPER_MAGIC || magic == HIP_WRAPPER_MAGIC;
}

static bool is_text(struct bytes start)
{
    struct bytes text = part_before_nul(start);
    for (size_t index = 0; index < text.size; index++)
        if (text.data[index] == 0x7f || (text.data[index] < ' ' && !strchr("\t\n\v\f\r", text.data[index])))
            return false;
    return true;
}

static struct bytes measure_text(struct bytes image, image_readable *readable, bool *cut)
{
    size_t searched = 0;
    for (;;) {
        searched += part_before_nul(part_from(image, searched)).size;
        if (searched < image.size)
            return part_up_to(image, searched);
        /* Doubling keeps the probes few on large text, and never looks far past small text. */
        extend(&image, image.size * 2 + FIRST_TEXT_STEP, readable);
        if (searched == image.size) {
            *cut = true;
            return image;
        }
    }
}

static struct bytes measure_binary(struct bytes image, image_readable *readable, bool *cut)
{
    for (;;) {
        uint64_t extent = image_extent(image);
        if (extent <= image.size)
            return part_up_to(image, extent);
        if (extent > LARGEST_IMAGE || !extend(&image, extent, readable)) {
            *cut = true;
            return image;
        }
    }
}

struct bytes image_locate(const void *pointer, image_readable *readable, bool *cut)
{
    struct bytes start = leading_bytes(pointer, readable);
    if (is_wrapper(start) && start.size >= sizeof(struct wrapper)) {
        struct wrapper wrapper;
        memcpy(&wrapper, start.data, sizeof wrapper);
        start = leading_bytes(wrapper.image, readable);
    }

    *cut = false;
    if (image_extent(start))
        return measure_binary(start, readable, cut);
    if (start.size && is_text(start))
        return measure_text(start, readable, cut);
    *cut = start.size < LEADING_SIZE;
    return start;
}
