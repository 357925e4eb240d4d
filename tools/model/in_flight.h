/* The launches that were not known to have completed at some moment, and what can be held against each. */
#pragma once

#include "tools/model/launch.h"

enum pointer_route {
    ROUTE_NONE,
    ROUTE_MEMBER,   /* inside a structure that was passed by value */
    ROUTE_PLANTED,  /* in device memory that an argument, or a global of the kernel's module, leads to */
    ROUTE_ARGUMENT, /* the whole argument */
};

/* Plain host memory, or freed memory, within a kernel's reach. */
struct bad_pointer {
    enum pointer_route route;
    int argument; /* that is it, or leads to it; -1 for a global */
    uint64_t address;
    struct allocation target;
    uint64_t offset;          /* in the argument, or in the holder */
    bool is_unusual;          /* most of the kernel's recent launches have a good pointer there */
    struct allocation holder; /* of a planted pointer */
    struct memory_event planted_by;
};

struct candidate {
    const struct launch *launch;
    unsigned stream;                /* an index into the streams */
    struct bad_pointer bad_pointer; /* the most direct one, if any */
    int wild_argument;              /* points nowhere, where the kernel's other launches have a pointer; else -1 */
    bool kernel_completed_before;
    bool twin_completed; /* a launch of this kernel with the same geometry and scalars did */
    unsigned twins, kin; /* recent launches, itself among them: with those the same; of the same kernel */
};

struct busy_stream {
    uint64_t handle;
    uint64_t forgotten; /* earlier candidates, past the model's window */
    bool is_exact;      /* completion marks leave only the call that was running */
};

struct in_flight {
    uint64_t call; /* the number of the call that reported the fault; 0 at the end of the trace */
    ARRAY(struct busy_stream) streams;
    ARRAY(struct candidate) candidates; /* by stream, oldest first */
};
