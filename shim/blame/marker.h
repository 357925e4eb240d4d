/* The few things that marking a stream needs of CUDA or HIP. Those that return a status return the API's own. */
#pragma once

#include "shim/call/call.h"

/* The handles that both APIs reserve. */
enum {
    STREAM_LEGACY = 1,
    STREAM_PER_THREAD = 2,
};

struct marker {
    /* What tells apart the default streams of different contexts. The only question asked before a launch. */
    uintptr_t (*current_context)(const struct marker *marker);

    /* The id of a stream's context. Unlike a handle, it is not the same after a reset. */
    int (*context_id)(const struct marker *marker, uintptr_t stream, uint64_t *id);

    /* Lets the stream's context write to this host memory, and gives the address at which it sees it. */
    int (*map)(const struct marker *marker, uintptr_t stream, void *memory, size_t size, uintptr_t *address);

    /* The library's own functions, which the two APIs declare alike. */
    int (*is_capturing)(uintptr_t stream, int *status);
    int (*exchange_capture_mode)(int *mode);
    int (*write)(uintptr_t stream, uintptr_t address, uint32_t value, unsigned flags);
    int (*peek_last_error)(void); /* this and the next are NULL if the API keeps none */
    int (*clear_last_error)(void);
};

/* For the library that is being called. Never freed; NULL if it lacks a function, or without memory. */
const struct marker *cuda_marker_create(const struct call *call);
const struct marker *hip_marker_create(const struct call *call);

void hip_marker_note_reset(void);
