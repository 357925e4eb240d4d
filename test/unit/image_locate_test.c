/* Measuring an image from a bare pointer. */
#include "test/programs/images/samples.h"

static const char *const binary_samples[] = {"sm_80.cubin",  "sm_100a.cubin", "relocatable.cubin",
                                             "plain.fatbin", "zstd.fatbin",   "sample.hipfb"};
static size_t probes;

static size_t counted_readable(const void *address, size_t wanted)
{
    probes++;
    return readable_before_guard(address, wanted);
}

static void assert_located(const void *pointer, struct bytes expected, bool expected_cut)
{
    bool cut = !expected_cut;
    struct bytes found = image_locate(pointer, counted_readable, &cut);
    assert_ptr_equal(found.data, expected.data);
    assert_int_equal(found.size, expected.size);
    assert_int_equal(cut, expected_cut);
}

/* Copies an image to where plenty of unrelated readable memory follows it. */
static struct bytes amid_other_data(struct bytes image)
{
    uint8_t *start = memset(guard() - GUARDED_SIZE / 2, 0xee, GUARDED_SIZE / 2);
    return (struct bytes){memcpy(start, image.data, image.size), image.size};
}

static void assert_measured_exactly(struct bytes image)
{
    struct bytes copy = amid_other_data(image);
    assert_located(copy.data, copy, false);
    copy = before_guard(image);
    assert_located(copy.data, copy, false);
    assert_false(image_is_cut_short(copy));
}

static void binary_images_end_where_their_headers_say(void **state)
{
    for (size_t index = 0; index < COUNT_OF(binary_samples); index++)
        assert_measured_exactly(sample(binary_samples[index]));
    assert_measured_exactly(first_member(sample("sample.hipfb")).payload);
}

static void compressed_bundles_are_measured(void **state)
{
    for (unsigned version = 1; version <= 3; version++)
        assert_measured_exactly(packed_bundle(version, IMAGE_ZSTD));
    assert_measured_exactly(packed_bundle(2, IMAGE_ZLIB));
}

static void wrappers_are_followed(void **state)
{
    static const uint32_t headers[][2] = {{0x466243b1, 1}, {0x466243b1, 2}, {0x48495046, 1}};
    for (size_t index = 0; index < COUNT_OF(headers); index++) {
        struct bytes image = amid_other_data(sample(index < 2 ? "lz4.fatbin" : "sample.hipfb"));
        uint8_t *wrapper = guard() - 16;
        uint8_t *pointer = mempcpy(wrapper, headers[index], sizeof headers[index]);
        put_number(pointer, (uintptr_t)image.data, 8);
        assert_located(wrapper, image, false);

        put_number(pointer, (uintptr_t)guard(), 8);
        assert_located(wrapper, (struct bytes){guard(), 0}, true);
        put_number(pointer, (uintptr_t)wrapper, 8);
        assert_located(wrapper, (struct bytes){wrapper, 16}, true);

        struct bytes half = before_guard((struct bytes){(const uint8_t *)headers[index], sizeof headers[index]});
        assert_located(half.data, half, true);
    }
}

static void text_ends_at_its_nul(void **state)
{
    static const char *const texts[] = {"", "x", "this is not PTX, though it is somewhat longer than a header\n"};
    for (size_t index = 0; index < COUNT_OF(texts); index++) {
        struct bytes text = before_guard((struct bytes){(const uint8_t *)texts[index], strlen(texts[index]) + 1});
        assert_located(text.data, part_before_nul(text), false);
    }
}

static void large_text_takes_few_probes(void **state)
{
    uint8_t *text = memset(guard() - GUARDED_SIZE, ' ', GUARDED_SIZE);
    assert_located(text, (struct bytes){text, GUARDED_SIZE}, true);
    text[GUARDED_SIZE - 5] = '\0';
    probes = 0;
    assert_located(text, (struct bytes){text, GUARDED_SIZE - 5}, false);
    assert_in_range(probes, 1, 16);
}

static void nonsense_gives_only_leading_bytes(void **state)
{
    assert_located(NULL, (struct bytes){0}, true);
    struct bytes noise = amid_other_data(bytes_of("\1\2\3"));
    assert_located(noise.data, (struct bytes){noise.data, 32}, false);

    /* The bytes that follow are the program's own, so an absurd size must not sweep them up. */
    struct bytes absurd = amid_other_data(bytes_of("\x50\xed\x55\xba"));
    assert_located(absurd.data, (struct bytes){absurd.data, 32}, true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(binary_images_end_where_their_headers_say),
        cmocka_unit_test(compressed_bundles_are_measured),
        cmocka_unit_test(wrappers_are_followed),
        cmocka_unit_test(text_ends_at_its_nul),
        cmocka_unit_test(large_text_takes_few_probes),
        cmocka_unit_test(nonsense_gives_only_leading_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
