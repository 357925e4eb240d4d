/* The names that glibc 2.38 gives the number parsers are defined inside the shim, so that it never imports them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

unsigned long long new_strtoull(const char *text, char **rest, int base) __asm__("__isoc23_strtoull");
long new_strtol(const char *text, char **rest, int base) __asm__("__isoc23_strtol");
int new_sscanf(const char *text, const char *format, ...) __asm__("__isoc23_sscanf");

static void new_names_reach_the_old_parsers(void **state)
{
    (void)state;
    char *rest;
    int number = 0;
    assert_int_equal(new_strtoull("7fffc0de0000-", &rest, 16), 0x7fffc0de0000);
    assert_string_equal(rest, "-");
    assert_int_equal(new_sscanf("sm_90", "sm_%d", &number), 1);
    assert_int_equal(number, 90);
    /* The C library's new one would say 3. */
    assert_int_equal(new_strtol("0b11", NULL, 0), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(new_names_reach_the_old_parsers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
