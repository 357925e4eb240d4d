/* Which environment variables and command words may go into a file that people attach to public bug reports. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* `entry` is NAME=value. */
bool is_recordable_variable(const char *entry);

/* Whether the first `length` characters look like the name of a password, token or key. */
bool names_a_credential(const char *name, size_t length);

/* Whether the text holds a setting such as token=VALUE, or a URL such as scheme://user:password@host */
bool holds_credential(const char *text);
