/* What the image tests share: the compiled samples, and memory that faults on the first byte too many. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include <cmocka.h>

#include "format/image/fields.h"
#include "format/image/image.h"
#include "tools/support/text.h"

/* cmocka passes every test a state, which few of these need. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

enum {
    GUARDED_SIZE = 16 << 20
};

/* The end of a buffer that an inaccessible page follows. */
static inline uint8_t *guard(void)
{
    static uint8_t *end;
    if (!end) {
        size_t page = (size_t)getpagesize();
        uint8_t *start = mmap(NULL, GUARDED_SIZE + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        assert_true(start != MAP_FAILED);
        end = start + GUARDED_SIZE;
        assert_int_equal(mprotect(end, page, PROT_NONE), 0);
    }
    return end;
}

/* A copy that ends at the guard; it lasts until the next one. */
static inline struct bytes before_guard(struct bytes image)
{
    assert_true(image.size <= GUARDED_SIZE);
    return (struct bytes){memcpy(guard() - image.size, image.data, image.size), image.size};
}

static inline size_t readable_before_guard(const void *address, size_t wanted)
{
    uintptr_t left = (uintptr_t)guard() - (uintptr_t)address;
    if (left > GUARDED_SIZE)
        return 0;
    return wanted < left ? wanted : left;
}

/* A sample's bytes, which last until the next call. Without its compiler the test is skipped, or fails in CI. */
static inline struct bytes sample(const char *name)
{
    static uint8_t content[1 << 20];
    char *path = string_format("%s/test/programs/images/%s", getenv("BUILD") ? getenv("BUILD") : "build", name);
    FILE *file = fopen(path, "rb");
    free(path);
    if (!file) {
        print_message("needs %s to build %s\n", ends_with(name, ".hipfb") ? "clang" : "nvcc", name);
        if (getenv("CI"))
            fail();
        skip();
    }
    size_t size = fread(content, 1, sizeof content, file);
    fclose(file);
    assert_in_range(size, 1, sizeof content - 1);
    return (struct bytes){content, size};
}

static inline uint8_t *put_number(uint8_t *out, uint64_t value, size_t width)
{
    return mempcpy(out, &value, width);
}

/* The HIP sample as `clang --offload-compress` packs it, which needs a newer clang than the tests ask for. */
static inline struct bytes packed_bundle(unsigned version, enum image_packing packing)
{
    static uint8_t content[1 << 16], body[1 << 15];
    struct bytes bundle = sample("sample.hipfb");
    uLongf size = sizeof body;
    if (packing == IMAGE_ZSTD)
        size = ZSTD_compress(body, sizeof body, bundle.data, bundle.size, 3);
    else
        assert_int_equal(compress(body, &size, bundle.data, bundle.size), Z_OK);
    assert_in_range(size, 1, sizeof body);

    size_t width = version == 3 ? 8 : 4;
    uint8_t *out = mempcpy(content, "CCOB", 4);
    out = put_number(out, version, 2);
    out = put_number(out, packing == IMAGE_ZSTD, 2);
    out = put_number(out, 16 + 2 * width + size, version == 1 ? 0 : width);
    out = put_number(out, bundle.size, width);
    out = put_number(out, 0, 8);
    out = mempcpy(out, body, size);
    return (struct bytes){content, (size_t)(out - content)};
}

static inline struct image_member first_member(struct bytes image)
{
    struct image_member member;
    size_t cursor = 0;
    assert_true(image_next_member(image, &cursor, &member));
    return member;
}

/* Checks a text, and frees it. */
static inline void assert_text_equal(struct text *text, const char *expected)
{
    assert_string_equal(text_string(text), expected);
    text_free(text);
}
