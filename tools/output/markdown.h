/*
 * The one escaper for Markdown. Backslashes are not enough there: an issue tracker also acts on @name, #12, :emoji: and
 * addresses, wherever they are outside code. So all but plain words goes into a code span or a fenced block.
 */
#pragma once

#include <stdio.h>

#include "base/bytes.h"

/* Text within a line that has already begun. One that is very long is shortened. */
void markdown_words(FILE *out, const char *text);

/* The same for advice, in which `backticks` enclose a command. */
void markdown_advice(FILE *out, const char *text);

/* Lines as a fenced block, less their common indent of `indent` blanks, and cut short at about `limit` bytes. */
void markdown_block(FILE *out, struct bytes lines, size_t indent, size_t limit);
