/*
 * The one reader of the program's pointers. The driver has not checked them yet, so any of them may be wild, and the
 * shim must not fault where the driver would have returned an error.
 */
#pragma once

#include "base/bytes.h"

/* How many of the `wanted` bytes from `address` on can be read. */
size_t peek_extent(const void *address, size_t wanted);

/* Copies all `size` bytes, or none. */
bool peek(void *copy, uintptr_t address, size_t size);

/* The page of the last read. All zeros knows none. It holds for as long as one call's arguments do. */
struct peek_hint {
    uintptr_t page;
};

/* Like peek(), for values that often lie side by side. */
bool peek_near(struct peek_hint *hint, void *copy, uintptr_t address, size_t size);

/* 0 if it cannot be read. */
uintptr_t peek_word(uintptr_t address);

/* The readable start of these bytes. */
struct bytes peek_bytes(uintptr_t address, size_t size);

/* A string without its NUL, cut at `limit` or where it becomes unreadable. `data` is NULL if none of it can be read. */
struct bytes peek_string(uintptr_t address, size_t limit);
