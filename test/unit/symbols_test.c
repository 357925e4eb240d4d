/* Listing an image's kernels and globals, unpacking, and demangling. */
#include "test/programs/images/samples.h"
#include "tools/symbols/symbols.h"

#define COMMON_SYMBOLS "_ZN6shapes4fillIiEEvPT_S1_() counter[4] mixed() mixed_none() table[64] weights[24]"

static void assert_symbols(struct bytes image, const char *expected, bool incomplete)
{
    struct image_contents contents;
    image_contents_read(before_guard(image), &contents);
    struct text text = {0};
    array_each (symbol, &contents.symbols) {
        text_separate(&text, " ");
        if (symbol->is_kernel)
            text_add(&text, "%s()", symbol->name);
        else
            text_add(&text, "%s[%zu]", symbol->name, (size_t)symbol->size);
    }
    assert_text_equal(&text, expected);
    assert_int_equal(contents.incomplete, incomplete);
    image_contents_free(&contents);
}

static void nvidia_images_agree_on_symbols(void **state)
{
    static const char *const names[] = {"sample.ptx",   "sm_80.cubin", "sm_100a.cubin", "relocatable.cubin",
                                        "plain.fatbin", "lz4.fatbin",  "zstd.fatbin"};
    /* The fatbins have a member of LTO IR, which cannot be read. */
    for (size_t index = 0; index < COUNT_OF(names); index++)
        assert_symbols(sample(names[index]), COMMON_SYMBOLS " wide()", ends_with(names[index], ".fatbin"));
}

static void hip_bundles_are_listed_however_they_are_packed(void **state)
{
    assert_symbols(sample("sample.hipfb"), COMMON_SYMBOLS, false);
    for (unsigned version = 1; version <= 3; version++) {
        assert_symbols(packed_bundle(version, IMAGE_ZSTD), COMMON_SYMBOLS, false);
        assert_symbols(packed_bundle(version, IMAGE_ZLIB), COMMON_SYMBOLS, false);
    }

    struct image_contents contents;
    image_contents_read(packed_bundle(2, IMAGE_ZSTD), &contents);
    assert_int_equal(contents.members.count, 2);
    assert_string_equal(contents.members.items[1].target, "gfx90a:xnack-");
    image_contents_free(&contents);
}

static void only_definitions_in_ptx_are_listed(void **state)
{
    assert_symbols(bytes_of(".version 8.0 .target sm_80\n"
                            ".extern .global .u32 elsewhere;\n"
                            ".shared .u32 scratch;\n"
                            ".global .b8 $str[3] = {1, 2, 0};\n"
                            ".visible .global .attribute(.managed) .align 4 .u32 managed;\n"
                            ".global .u16 first[2] = {1, 2}, second;\n"
                            ".const .v4 .f32 grid[2][3];\n"
                            ".global .u8 unsized[] = {1};\n"
                            ".func helper(.param .u64 .ptr .global p) { ld.global.u32 %r1, [p]; }\n"
                            ".entry run() .maxntid 1, 2, 3 { { st.global.u32 [first], 0; } }\n"),
                   "first[4] grid[96] managed[4] run() second[2] unsized[0]", false);
}

static void a_cut_fatbin_gives_its_leading_members(void **state)
{
    struct bytes image = sample("zstd.fatbin");
    assert_symbols(part_up_to(image, image.size / 2), COMMON_SYMBOLS " wide()", true);
    assert_symbols(part_up_to(image, 100), "", true);
    assert_symbols(bytes_of("not an image"), "", true);
}

static void packed_members_are_unpacked_and_described(void **state)
{
    unsigned toolkit = first_member(sample("sample.ptx")).toolkit;
    struct image_contents contents;
    image_contents_read(sample("lz4.fatbin"), &contents);
    assert_int_equal(contents.members.items[0].toolkit, toolkit);

    size_t size;
    char *ptx = (char *)image_member_unpack(&contents.members.items[1], &size);
    assert_non_null(ptx);
    assert_int_equal(strlen(ptx), size);
    assert_non_null(strstr(ptx, ".target sm_80"));
    free(ptx);
    image_contents_free(&contents);
}

static void a_member_with_a_false_size_is_refused(void **state)
{
    struct image_member member = first_member(sample("zstd.fatbin"));
    const size_t sizes[] = {0, member.unpacked_size - 1, member.unpacked_size + 1, UNPACKED_MEMBER_LIMIT + 1, SIZE_MAX};
    for (size_t index = 0; index < COUNT_OF(sizes); index++) {
        size_t size;
        member.unpacked_size = sizes[index];
        assert_null(image_member_unpack(&member, &size));
    }
}

static void assert_demangled(const char *name, const char *expected)
{
    char *spelling = demangle(name);
    assert_string_equal(spelling, expected);
    free(spelling);
}

static void only_mangled_names_are_demangled(void **state)
{
    assert_demangled("_ZN6shapes4fillIiEEvPT_S1_", "void shapes::fill<int>(int*, int)");
    assert_demangled("f", "f");
    assert_demangled("_Z9cut", "_Z9cut");
    assert_demangled("", "");
}

static void a_name_that_expands_without_end_stays_mangled(void **state)
{
    /* Each parameter is a template of the previous one, twice. */
    struct text name = {0};
    text_add(&name, "_Z1f1aIiiE");
    for (const char *previous = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *previous; previous++)
        text_add(&name, "S_IS%c_S%c_E", *previous, *previous);
    assert_demangled("_Z1f1aIiiES_IS0_S0_E", "f(a<int, int>, a<a<int, int>, a<int, int> >)");
    assert_demangled(text_string(&name), text_string(&name));
    text_free(&name);
}

static void a_very_long_name_is_given_without_its_arguments(void **state)
{
    struct text name = {0};
    text_add(&name, "_ZN6shapes4fillI");
    for (int count = 0; count < 300; count++)
        text_add(&name, "4tile");
    text_add(&name, "EEvv");
    assert_demangled(text_string(&name), "shapes::fill<...>");
    text_free(&name);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nvidia_images_agree_on_symbols),
        cmocka_unit_test(hip_bundles_are_listed_however_they_are_packed),
        cmocka_unit_test(only_definitions_in_ptx_are_listed),
        cmocka_unit_test(a_cut_fatbin_gives_its_leading_members),
        cmocka_unit_test(packed_members_are_unpacked_and_described),
        cmocka_unit_test(a_member_with_a_false_size_is_refused),
        cmocka_unit_test(only_mangled_names_are_demangled),
        cmocka_unit_test(a_name_that_expands_without_end_stays_mangled),
        cmocka_unit_test(a_very_long_name_is_given_without_its_arguments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
