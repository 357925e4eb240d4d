/* The steps of a scenario. Each prints the calls that fail and carries on, as a careless program would. */
#pragma once

#include <CL/cl.h>
#include <stdbool.h>

#define MOST_PARTS 16

struct state {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    const char *options;
    cl_program program; /* the latest */
    cl_program objects[MOST_PARTS], headers[MOST_PARTS];
    const char *header_names[MOST_PARTS];
    cl_uint object_count, header_count;
};

typedef void step(struct state *state, char **operands);
step step_options, step_source, step_callback, step_binary, step_il, step_header, step_compile, step_link, step_save;
step step_launch, step_null_launch, step_oversized_launch, step_hold, step_probes, step_nulls, step_null_source,
    step_bad_copy, step_wild_copy, step_hang;

bool succeeded(const char *call, cl_int status);
#define CALL(function, ...) succeeded(#function, function(__VA_ARGS__))
