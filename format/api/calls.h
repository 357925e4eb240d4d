/*
 * The table of calls: one row says what the shim records of a call, and what the call means to the model.
 * docs/adding-a-call.md walks through a row.
 */
#pragma once

#include "format/api/api.h"
#include "format/trace/fields.h"

/* What a call does, in words that hold for every API. */
enum action {
    ACTION_OTHER,
    ACTION_QUERY,
    ACTION_INITIALISE,
    ACTION_LIST_DEVICES,
    ACTION_FIND_FUNCTION, /* hands out a pointer to another call */
    ACTION_CREATE_CONTEXT,
    ACTION_SET_CONTEXT,
    ACTION_SET_DEVICE, /* where each device has one implicit context */
    ACTION_PUSH_CONTEXT,
    ACTION_POP_CONTEXT,
    ACTION_DESTROY_CONTEXT,
    ACTION_CREATE_STREAM,
    ACTION_DESTROY_STREAM,

    ACTION_CREATE_PROGRAM,
    ACTION_ADD_INPUT,
    ACTION_BUILD,
    ACTION_COMPILE,
    ACTION_LINK,
    ACTION_GET_OUTPUT,
    ACTION_LOAD_MODULE,
    ACTION_LOAD_LIBRARY,
    ACTION_ALIAS_PROGRAM,
    ACTION_UNLOAD,

    ACTION_GET_KERNEL,
    ACTION_GET_ALL_KERNELS,
    ACTION_ALIAS_KERNEL,
    ACTION_CLONE_KERNEL,
    ACTION_GET_GLOBAL,
    ACTION_SET_KERNEL_ATTRIBUTE,
    ACTION_SET_ARGUMENT,
    ACTION_SET_POINTER_ARGUMENT,
    ACTION_LAUNCH,

    /* What a runtime is told before main() of the device code in a program, so that it can load it lazily. */
    ACTION_REGISTER_IMAGE,
    ACTION_REGISTER_KERNEL,
    ACTION_REGISTER_GLOBAL,

    ACTION_CREATE_BUFFER,
    ACTION_CREATE_SUB_BUFFER,
    ACTION_CREATE_IMAGE,
    ACTION_CREATE_SAMPLER,
    ACTION_RETAIN_BUFFER,
    ACTION_RELEASE_BUFFER,
    ACTION_MAP_BUFFER,
    ACTION_UNMAP_BUFFER,
    ACTION_ALLOCATE_DEVICE,
    ACTION_ALLOCATE_MANAGED,
    ACTION_ALLOCATE_PINNED,
    ACTION_ALLOCATE_SVM,
    ACTION_REGISTER_HOST,
    ACTION_GET_DEVICE_POINTER,
    ACTION_OPEN_IPC,
    ACTION_CREATE_PHYSICAL, /* device memory with no address yet */
    ACTION_MAP_RANGE,
    ACTION_UNMAP_RANGE,
    ACTION_FREE,
    ACTION_COPY, /* between any two places */
    ACTION_COPY_TO_DEVICE,
    ACTION_COPY_TO_HOST,
    ACTION_COPY_ON_DEVICE,
    ACTION_FILL,

    ACTION_WAIT_CONTEXT,
    ACTION_WAIT_STREAM,
    ACTION_WAIT_EVENT,
    ACTION_RECORD_EVENT,
    ACTION_STREAM_WAIT_EVENT,
    ACTION_GET_EVENT_STATUS,

    ACTION_BEGIN_CAPTURE,
    ACTION_END_CAPTURE,
    ACTION_INSTANTIATE_GRAPH,
    ACTION_UPDATE_GRAPH,
    ACTION_ENABLE_GRAPH_NODE,
    ACTION_LAUNCH_GRAPH,
    ACTION_DESTROY_GRAPH,
    ACTION_COUNT,
};

static inline bool action_concerns_programs(enum action action)
{
    return action >= ACTION_CREATE_PROGRAM && action <= ACTION_UNLOAD;
}

static inline bool action_concerns_kernels(enum action action)
{
    return action >= ACTION_GET_KERNEL && action <= ACTION_LAUNCH;
}

static inline bool action_registers(enum action action)
{
    return action >= ACTION_REGISTER_IMAGE && action <= ACTION_REGISTER_GLOBAL;
}

/* Makes memory that has an address, or an OpenCL object. */
static inline bool action_allocates(enum action action)
{
    return (action >= ACTION_CREATE_BUFFER && action <= ACTION_CREATE_SAMPLER) ||
           (action >= ACTION_ALLOCATE_DEVICE && action <= ACTION_REGISTER_HOST) || action == ACTION_OPEN_IPC ||
           action == ACTION_MAP_RANGE;
}

static inline bool action_launches(enum action action)
{
    return action == ACTION_LAUNCH || action == ACTION_LAUNCH_GRAPH;
}

static inline bool action_is_wait(enum action action)
{
    return action == ACTION_WAIT_CONTEXT || action == ACTION_WAIT_STREAM || action == ACTION_WAIT_EVENT;
}

/* Fills too. */
static inline bool action_copies(enum action action)
{
    return action >= ACTION_COPY && action <= ACTION_FILL;
}

static inline bool action_concerns_graphs(enum action action)
{
    return action >= ACTION_BEGIN_CAPTURE && action <= ACTION_DESTROY_GRAPH;
}

enum policy {
    POLICY_ROUTINE,         /* recorded; the oldest go when the trace reaches its size cap */
    POLICY_KEPT,            /* recorded and never evicted: later calls cannot be understood without it */
    POLICY_ON_FAILURE,      /* a trivial query: recorded, after the fact, only when it fails */
    POLICY_FIRST_OR_FAILED, /* the same, but its first call is recorded in full: it may be what starts the runtime */
    POLICY_WHEN_ANSWERED,   /* a poll: recorded, after the fact, unless it says "not ready" */
};

enum passing {
    PASS_END,
    PASS_IGNORED,
    PASS_HELD, /* not recorded as it stands; the action's own function finds it by its field */
    PASS_WORD,
    PASS_INT,
    PASS_ELEMENTS, /* a count of elements, recorded as their size in bytes */
    PASS_STRING,
    PASS_STRINGS, /* an array of strings, counted by another parameter */
    PASS_WORDS,   /* an array of words, counted by another parameter */
    PASS_TRIPLE,  /* an array of three words */
    PASS_BYTES,   /* a few bytes, sized by another parameter */
    PASS_STRUCT,  /* a structure of a fixed size */
    PASS_OUT_WORD,
    PASS_OUT_INT,
    PASS_STATUS, /* OpenCL's errcode_ret; the field is that of the handle which the call returns */
};

struct parameter {
    uint8_t passing, field;
    uint8_t extent; /* the index of the parameter that counts this one, or the size of a structure or element */
    const struct constant_group *constants;
};

enum call_trait {
    TRAIT_RETURNS_NOTHING = 1,
    TRAIT_RETURNS_POINTER = 2, /* with no status */
    TRAIT_THREAD_STREAM = 4,   /* has a twin with a suffix, in which stream 0 means the thread's own stream */
    TRAIT_COOPERATIVE = 8,     /* a cooperative launch */
    TRAIT_MAKES_CURRENT = 16,  /* the context that it creates becomes the thread's */
};

#define MAX_PARAMETERS 14

struct call_info {
    const char *name;
    uint8_t api, action, policy, traits;
    struct parameter parameters[MAX_PARAMETERS + 1];
};

struct call_table {
    const struct call_info *rows;
    size_t count;
};

extern const struct call_table opencl_calls, cuda_calls, hip_calls, compiler_calls, offload_calls;

/* Every table, ending with NULL. */
extern const struct call_table *const call_tables[];

/* What may follow a row's name in an exported one: "" first, then those of TRAIT_THREAD_STREAM, then NULL. */
extern const char *const call_suffixes[];

/* The one of those that ends this name. */
const char *call_suffix(const char *name);

/* How the few calls that have C++ linkage begin. */
#define MANGLED_CALL_PREFIX "_Z24hip"

/* The row of an exported name, with or without a suffix; NULL if the call is not traced. */
const struct call_info *call_find(const char *name);

bool call_uses_thread_stream(const char *name);

/* The index of the first parameter with this field, or -1. */
int call_parameter_index(const struct call_info *info, enum field field);
