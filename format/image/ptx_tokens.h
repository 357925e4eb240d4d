/* Splits PTX into tokens, without comments. Every function advances `rest` past what it returns. */
#pragma once

#include "base/bytes.h"

/* A directive, a name, a number, a quoted string or one other character; empty at the end of the text or at a NUL. */
struct bytes ptx_take_token(struct bytes *rest);

/* Takes the next token only if it is `expected`. */
bool ptx_take_if(struct bytes *rest, const char *expected);

/* Skips to just past the bracket that matches an `open` that was already taken. */
void ptx_skip_group(struct bytes *rest, uint8_t open, uint8_t close);

/* The decimal or hexadecimal number that starts `rest`, or 0. Saturates at UINT32_MAX. */
uint32_t ptx_take_number(struct bytes *rest);
