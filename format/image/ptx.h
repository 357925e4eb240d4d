/* The kernels and variables that a PTX module defines. Results point into the text. */
#pragma once

#include "base/bytes.h"

struct ptx_definition {
    struct bytes name;
    bool is_kernel;
    uint64_t size; /* of a variable; 0 if unknown */
};

/* Start with `rest` set to the module, and everything else zero. */
struct ptx_cursor {
    struct bytes rest;
    uint64_t element_size; /* not zero within a list such as ".global .u32 first, second;" */
};

/* After a kernel, the cursor stands before its parameter list. */
bool ptx_next_definition(struct ptx_cursor *cursor, struct ptx_definition *definition);
