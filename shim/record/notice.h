/* The shim's few words to the user. */
#pragma once

/* Remembers which file is standard error: a program may later give that descriptor to its own data. */
void notice_start(void);

/* Writes one line on standard error, without raising a signal. */
void notice(const char *format, ...) __attribute__((format(printf, 1, 2)));
