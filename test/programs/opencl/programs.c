/* The steps that make programs. */
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>

#include "test/programs/opencl/steps.h"

/* Valid until the next file is read. */
static const char *read_file(const char *path, size_t *size)
{
    static char contents[1 << 22];
    FILE *file = fopen(path, "rb");
    if (!file) {
        perror(path);
        exit(2);
    }
    *size = fread(contents, 1, sizeof contents, file);
    fclose(file);
    return contents;
}

/* In two pieces, the first without a NUL, as the API allows. */
static cl_program from_source(struct state *state, const char *path)
{
    size_t size;
    cl_int status;
    const char *text = read_file(path, &size);
    const char *pieces[] = {text, text + size / 2};
    const size_t sizes[] = {size / 2, size - size / 2};
    cl_program program = clCreateProgramWithSource(state->context, 2, pieces, sizes, &status);
    succeeded("clCreateProgramWithSource", status);
    return program;
}

static void build(struct state *state)
{
    CALL(clBuildProgram, state->program, 1, &state->device, state->options, NULL, NULL);
}

void step_options(struct state *state, char **operands)
{
    state->options = operands[0];
}

void step_source(struct state *state, char **operands)
{
    state->program = from_source(state, operands[0]);
    build(state);
}

static void CL_CALLBACK on_built(cl_program program, void *finished)
{
    cl_uint devices;
    CALL(clGetProgramInfo, program, CL_PROGRAM_NUM_DEVICES, sizeof devices, &devices, NULL);
    sem_post(finished);
}

void step_callback(struct state *state, char **operands)
{
    sem_t finished;
    sem_init(&finished, 0, 0);
    state->program = from_source(state, operands[0]);
    CALL(clBuildProgram, state->program, 0, NULL, state->options, on_built, &finished);
    sem_wait(&finished);
    puts("called back");
}

void step_binary(struct state *state, char **operands)
{
    size_t size;
    cl_int status;
    const unsigned char *binary = (const unsigned char *)read_file(operands[0], &size);
    state->program = clCreateProgramWithBinary(state->context, 1, &state->device, &size, &binary, NULL, &status);
    if (succeeded("clCreateProgramWithBinary", status))
        build(state);
}

void step_il(struct state *state, char **operands)
{
    size_t size;
    cl_int status;
    const char *il = read_file(operands[0], &size);
    state->program = clCreateProgramWithIL(state->context, il, size, &status);
    if (succeeded("clCreateProgramWithIL", status))
        build(state);
}

void step_header(struct state *state, char **operands)
{
    state->header_names[state->header_count] = operands[0];
    state->headers[state->header_count++] = from_source(state, operands[1]);
}

void step_compile(struct state *state, char **operands)
{
    cl_program object = state->objects[state->object_count++] = from_source(state, operands[0]);
    cl_uint count = state->header_count;
    CALL(clCompileProgram, object, 1, &state->device, state->options, count, count ? state->headers : NULL,
         count ? state->header_names : NULL, NULL, NULL);
}

void step_link(struct state *state, char **operands)
{
    (void)operands;
    cl_int status;
    state->program = clLinkProgram(state->context, 1, &state->device, NULL, state->object_count, state->objects, NULL,
                                   NULL, &status);
    succeeded("clLinkProgram", status);
}

void step_save(struct state *state, char **operands)
{
    size_t size;
    if (!CALL(clGetProgramInfo, state->program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL))
        return;
    unsigned char *binary = malloc(size);
    FILE *file = fopen(operands[0], "wb");
    if (!binary || !file)
        exit(2);
    if (CALL(clGetProgramInfo, state->program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL))
        fwrite(binary, 1, size, file);
    fclose(file);
    free(binary);
}
