/* What each address of a process is. */
#pragma once

#include "tools/model/call.h"

enum memory_kind {
    MEMORY_UNKNOWN,
    MEMORY_HOST, /* plain host memory */
    MEMORY_DEVICE,
    MEMORY_MANAGED,
    MEMORY_PINNED,
    MEMORY_REGISTERED,
    MEMORY_SVM,
    MEMORY_GLOBAL, /* a module's variable */
    MEMORY_BUFFER, /* OpenCL objects: the address is the handle */
    MEMORY_IMAGE,
    MEMORY_SAMPLER,
    MEMORY_KIND_COUNT,
};

/* "device", "managed", ... */
const char *memory_kind_name(enum memory_kind kind);

struct allocation {
    enum memory_kind kind;
    uint64_t address, size;
    uint64_t host_address; /* the host memory that it is made from or mapped at, or 0 */
    uint64_t flags;
    uint64_t parent;     /* the buffer that a sub-buffer is part of, or 0 */
    const char *label;   /* a global's name; for host memory "heap", "stack", "anonymous" or a file's path; or NULL */
    const char *made_by; /* the call's name; NULL for host memory */
    uint64_t made_in;    /* the call's number */
    uint64_t made_at;    /* the position of that call's exit */
    unsigned references;
};

struct memory_totals {
    uint64_t allocations, frees; /* counts */
    uint64_t held, peak;         /* bytes */
};

/* What `address` is at the point that the model has reached; false if nothing is known of it. */
bool memory_find(const struct process *process, uint64_t address, struct allocation *found);

/* Visits what is still allocated, host memory aside, in order of address. */
void memory_each(const struct process *process, void (*visit)(void *context, const struct allocation *), void *context);
