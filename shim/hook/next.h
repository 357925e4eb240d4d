/* The loader's own entry points, which the shim's exports of the same names hide. */
#pragma once

#include <dlfcn.h>
#include <stdbool.h>

enum loader_call {
    CALL_DLOPEN,
    CALL_DLMOPEN,
    CALL_DLCLOSE,
    CALL_DLSYM,
    CALL_DLVSYM,
    CALL_DLINFO,
    CALL_DLERROR
};

void *next_loader_call(enum loader_call call);
#define NEXT(call, function) ((__typeof__(function) *)next_loader_call(call))

/* Whether the shim exports a loader call of this name. */
bool is_loader_call(const char *name);

/* The shim's own entry if `real` is what it would pass the call on to; else `real`. */
void *wrap_loader_call(const char *name, void *real);

/* Whether this shim is in the program's own namespace, with no other copy before it. */
bool is_first_copy(void);
