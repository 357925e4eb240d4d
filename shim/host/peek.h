/*
 * The one reader of the program's pointers. The driver has not checked them yet, so any of them may be wild, and the
 * shim must not fault where the driver would have returned an error.
 */
#pragma once

#include "base/bytes.h"
#include "shim/hot.h"

/* The smallest page of any supported machine. */
#define PEEK_PAGE ((uintptr_t)4096)

/* All zeros until the thread's first probe. */
extern __thread struct peek_stack {
    uintptr_t low, high;
} peek_stack __attribute__((tls_model("initial-exec")));

/* Memory that needs no probe. */
struct readable {
    uintptr_t start, size;
};

extern struct readable peek_program_data HOT_DATA;

void peek_start(void);

/* Most arguments point into the callers' frames. A coroutine's stack has unknown bounds. */
static inline struct readable peek_live_frames(void)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    return (struct readable){here, peek_stack.low <= here && here < peek_stack.high ? peek_stack.high - here : 0};
}

static inline bool readable_holds(struct readable range, uintptr_t address, size_t size)
{
    return address - range.start < range.size && size <= range.size - (address - range.start);
}

static inline bool peek_is_in_live_frames(uintptr_t address, size_t size)
{
    return readable_holds(peek_live_frames(), address, size);
}

/*
 * Whether a launch's argument is in these frames or is a global of the executable, which is never unloaded. Only for
 * bytes that the driver reads too: a read of the shim's own accord could meet a guard page among the globals.
 */
static inline bool peek_is_at_hand(struct readable frames, uintptr_t address, size_t size)
{
    return LIKELY(readable_holds(frames, address, size)) || readable_holds(peek_program_data, address, size);
}

size_t peek_probe(const void *address, size_t wanted);

/* How many of the `wanted` bytes from `address` on can be read. */
static inline size_t peek_extent(const void *address, size_t wanted)
{
    return peek_is_in_live_frames((uintptr_t)address, wanted) ? wanted : peek_probe(address, wanted);
}

/* Copies all `size` bytes, or none. */
bool peek(void *copy, uintptr_t address, size_t size);

/* The page of the last read. All zeros knows none. It holds for as long as one call's arguments do. */
struct peek_hint {
    uintptr_t page;
};

/* Like peek(), for values that often lie side by side. */
static inline bool peek_near(struct peek_hint *hint, void *copy, uintptr_t address, size_t size)
{
    bool is_known = address && size <= PEEK_PAGE && hint->page && address - hint->page <= PEEK_PAGE - size;
    if (!is_known && (!address || peek_extent((const void *)address, size) < size))
        return false;
    if (size)
        hint->page = address & ~(PEEK_PAGE - 1);
    copy_small(copy, (const void *)address, size);
    return true;
}

/* 0 if it cannot be read. */
uintptr_t peek_word(uintptr_t address);

/* The readable start of these bytes. */
struct bytes peek_bytes(uintptr_t address, size_t size);

/* A string without its NUL, cut at `limit` or where it becomes unreadable. `data` is NULL if none of it can be read. */
struct bytes peek_string(uintptr_t address, size_t limit);
