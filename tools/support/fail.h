/* The tools' one error path: a line on stderr, with text from a trace made harmless. */
#pragma once

enum exit_status {
    EXIT_CLEAN = 0,
    EXIT_FINDINGS = 1, /* at least one finding of severity error */
    EXIT_UNUSABLE = 2, /* bad usage or unusable input */
};

void warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Warns, then exits with EXIT_UNUSABLE. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));
