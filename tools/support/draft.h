/* Output that is held in memory, so that it can be measured or quoted before it is written. */
#pragma once

#include <stdio.h>

#include "base/bytes.h"

/* It must not move between draft_begin() and draft_end(). */
struct draft {
    FILE *stream;
    char *text;
    size_t size;
};

/* Returns the stream to write to. */
FILE *draft_begin(struct draft *draft);

/* What has been written so far; valid until the next write. */
struct bytes draft_bytes(struct draft *draft);

void draft_end(struct draft *draft);
