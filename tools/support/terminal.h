/* The one escaper for terminals: text from a trace cannot move the cursor, change colours or forge a line. */
#pragma once

#include <stdio.h>

#include "base/bytes.h"

/* Writes `text` with control characters (newlines too, but not tabs) and invalid UTF-8 shown as \xNN. */
void terminal_write(FILE *out, struct bytes text);

/* Formats one line, escapes all of it, and ends it. */
void terminal_line(FILE *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Whether `out` is a terminal that can show colour and erase a line. */
bool terminal_takes_escapes(FILE *out);

/* The length of the valid UTF-8 sequence that starts `text`, or 0. */
size_t utf8_decode(struct bytes text, uint32_t *code_point);
