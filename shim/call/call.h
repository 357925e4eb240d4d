/* One call on its way through the shim, as the functions that record an API's special cases see it. */
#pragma once

#include "format/api/calls.h"
#include "format/trace/record.h"

struct call;

/* What a row of the call table cannot say. Either function may be NULL. */
struct call_handler {
    enum action action;
    const char *name; /* if set, the handler is for this one call, whatever its action */
    void (*before)(struct call *call);
    void (*after)(struct call *call);
};

/* Which of entry.c's short ways a call may take. */
enum way {
    WAY_LONG,
    WAY_QUERY,
    WAY_GET_FUNCTION,
    WAY_SET_ARGUMENT,
    WAY_NUMBERS,
    WAY_LAUNCH,
    WAY_CONFIGURED_LAUNCH,
};

/* One (call, real address) pair. Bindings are never freed. The short ways read only the first cache line. */
struct binding {
    _Alignas(64) void *real;
    const struct call_info *info;
    const struct call_handler *handler; /* may be NULL */
    const char *suffix;                 /* one of call_suffixes */
    unsigned defined_in;                /* the recorder's generation whose trace has its definition */
    uint16_t index;                     /* in `bindings`, and the id of that definition */
    uint8_t count;                      /* of parameters */
    int8_t status_index;                /* of an OpenCL errcode_ret, or -1 */
    bool has_outputs;
    bool is_marked;                       /* a launch under CLTRACE_BLAME */
    uint8_t way;                          /* an `enum way` */
    uint8_t input_count, leading_numbers; /* parameters up to the last recorded input; those that begin as numbers */
    uint16_t int_places;                  /* a bit for each parameter of 32 bits */
    uint8_t fields[MAX_PARAMETERS];
    uint8_t places[UINT8_MAX + 1]; /* by field: the index of its first parameter, plus one */
};

/* A launch's argument bytes as they were recorded. */
struct launch_arguments {
    struct bytes packed;
    const struct kernel_layout *layout; /* may be NULL */
};

struct call {
    const struct binding *binding;
    const void *caller;
    const void *frame; /* on the stack, where the shim was entered */

    /* `before` may change these three to alter what is called. */
    void *target;
    uintptr_t arguments[MAX_PARAMETERS];
    unsigned count;

    struct record_writer record;              /* the entry in `before`, the exit in `after` */
    bool wants_site;                          /* `before` may set this to record the call stack */
    void *memo;                               /* from `before` to `after` */
    struct launch_arguments launch_arguments; /* `before` sets this for a CUDA or HIP launch */
    uint64_t fingerprint;                     /* of a launch, if its short way got that far */
    struct held *held;                        /* the memory that it makes or frees */

    struct {
        uint64_t number; /* 0 unless this is a launch under CLTRACE_BLAME */
        union {
            struct marked_stream *stream;
            uintptr_t event;
        };
    } mark;

    uintptr_t result; /* `after` may replace it by a wrapper */
    int32_t status;
    bool failed;
};

/* The argument with this field in the call's row, or 0 if the row has none. */
static inline uintptr_t call_argument(const struct call *call, enum field field)
{
    unsigned place = call->binding->places[field];
    return place ? call->arguments[place - 1] : 0;
}

/* The word that the call wrote through that argument, or returned under that field. 0 if it failed. */
uintptr_t call_output(const struct call *call, enum field field);

/* Another function of the library that is being called, or NULL. Calling it from a handler records nothing. */
void *call_sibling(const struct call *call, const char *name);
#define SIBLING(call, function) ((__typeof__(&(function)))call_sibling(call, #function))

/* Makes sure that the process has a trace. False if nothing can be recorded. */
bool call_activate(void);
