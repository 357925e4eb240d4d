/* What the bytes in each field of a record are. Anything that this release does not know counts as private. */
#pragma once

#include "format/trace/record.h"

/* As bits, since equal bytes are stored once, whatever they are used for. */
enum content {
    CONTENT_PLAIN = 1 << 0,     /* addresses, sizes and hashes */
    CONTENT_NAME = 1 << 1,      /* paths, options and settings */
    CONTENT_SYMBOL = 1 << 2,    /* the name of something in the code */
    CONTENT_MESSAGE = 1 << 3,   /* text that may quote source */
    CONTENT_COMMAND = 1 << 4,   /* the same, as words that each end in a NUL */
    CONTENT_CODE = 1 << 5,      /* sources and images, and whatever else cannot be told from them */
    CONTENT_ARGUMENTS = 1 << 6, /* the values given to a kernel */
    CONTENT_MEMORY = 1 << 7,    /* captured */
    CONTENT_RECORD = 1 << 8,    /* the fields of a call's entry or exit */
    CONTENT_UNKNOWN = 1 << 9,   /* a field from a newer release */

    CONTENT_TEXT = CONTENT_NAME | CONTENT_SYMBOL | CONTENT_MESSAGE | CONTENT_COMMAND,
};

/* Of one of a record's `fields`. */
enum content content_of(enum record_type type, struct bytes fields, enum field field);
