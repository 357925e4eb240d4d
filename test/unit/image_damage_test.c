/* Every truncation, and seeded mutations, of real images. Each ends at an inaccessible page, so an overrun faults. */
#include "test/programs/images/samples.h"
#include "tools/symbols/symbols.h"

enum {
    MUTATION_ROUNDS = 1500,
    LONGEST_MAGIC = 24,
    HEADER_REGION = 256,
    TABLE_REGION = 2048,
};

static void assert_within(struct bytes part, struct bytes whole)
{
    assert_true(!part.size || range_fits(whole, (uintptr_t)part.data - (uintptr_t)whole.data, part.size));
}

static void run_readers(struct bytes image)
{
    struct image_member member;
    for (size_t cursor = 0; image_next_member(image, &cursor, &member);) {
        assert_within(member.payload, image);
        assert_non_null(memchr(member.target, '\0', sizeof member.target));
    }
    struct image_parameter parameters[2];
    assert_true(image_kernel_parameters(image, "mixed", parameters, COUNT_OF(parameters)) >= -1);
}

static void check_truncations(struct bytes whole)
{
    for (size_t size = 0; size < whole.size; size++) {
        struct bytes image = before_guard(part_up_to(whole, size));
        run_readers(image);
        if (size >= LONGEST_MAGIC && image_kind_of(whole) != IMAGE_PTX)
            assert_true(image_is_cut_short(image));

        bool cut = false;
        struct bytes found = image_locate(image.data, readable_before_guard, &cut);
        assert_int_equal(found.size, size);
        assert_true(cut);
    }
}

/* Headers and tables sit at the two ends of an image, so most changes go there. */
static void mutate(uint8_t *image, size_t size, unsigned *seed)
{
    static const uint64_t extremes[] = {0, 1, INT32_MAX, UINT32_MAX, INT64_MAX, UINT64_MAX - 63, UINT64_MAX};
    size_t width = (size_t)1 << rand_r(seed) % 4;
    size_t offset = (size_t)rand_r(seed) % (size - width);
    int region = rand_r(seed) % 3;
    if (region == 0)
        offset %= HEADER_REGION;
    else if (region == 1)
        offset = size - width - offset % TABLE_REGION;
    uint64_t value = (uint64_t)rand_r(seed);
    put_number(image + offset / width * width, rand_r(seed) % 2 ? value : extremes[value % COUNT_OF(extremes)], width);
}

static void check_mutations(struct bytes whole)
{
    for (unsigned round = 0; round < MUTATION_ROUNDS; round++) {
        struct bytes image = before_guard(whole);
        unsigned seed = round;
        for (unsigned change = 0; change <= round % 8; change++)
            mutate(guard() - image.size, image.size, &seed);

        bool cut;
        assert_within(image_locate(image.data, readable_before_guard, &cut), image);
        run_readers(image);

        struct image_contents contents;
        image_contents_read(image, &contents);
        assert_true(contents.incomplete || !image_is_cut_short(image));
        for (size_t index = 1; index < contents.symbols.count; index++)
            assert_true(strcmp(contents.symbols.items[index - 1].name, contents.symbols.items[index].name) < 0);
        image_contents_free(&contents);
    }
}

static void check_damage(struct bytes whole)
{
    check_truncations(whole);
    check_mutations(whole);
}

static void damaged_sample(void **state)
{
    check_damage(sample(*state));
}

static void damaged_code_object(void **state)
{
    check_damage(first_member(sample("sample.hipfb")).payload);
}

static void damaged_compressed_bundles(void **state)
{
    check_damage(packed_bundle(1, IMAGE_ZSTD));
    check_damage(packed_bundle(3, IMAGE_ZLIB));
}

#define SAMPLE_TEST(file)                                                                                              \
    {                                                                                                                  \
        .name = "damaged " file, .test_func = damaged_sample, .initial_state = (file)                                  \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_TEST("sample.ptx"),
        SAMPLE_TEST("sm_100a.cubin"),
        SAMPLE_TEST("relocatable.cubin"),
        SAMPLE_TEST("plain.fatbin"),
        SAMPLE_TEST("lz4.fatbin"),
        SAMPLE_TEST("zstd.fatbin"),
        SAMPLE_TEST("sample.hipfb"),
        cmocka_unit_test(damaged_code_object),
        cmocka_unit_test(damaged_compressed_bundles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
