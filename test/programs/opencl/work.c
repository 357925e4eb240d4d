/* The steps that use the device, rightly and wrongly. */
#include <stdio.h>

#include "test/programs/opencl/steps.h"

#define ITEMS 64

static cl_mem make_buffer(struct state *state, size_t size)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(state->context, CL_MEM_READ_WRITE, size, NULL, &status);
    succeeded("clCreateBuffer", status);
    return buffer;
}

/* The kernel takes one buffer of ITEMS ints. */
static void launch(struct state *state, const char *name, const size_t *local_size)
{
    cl_int status, values[ITEMS];
    const size_t global_size = ITEMS;
    cl_kernel kernel = clCreateKernel(state->program, name, &status);
    succeeded("clCreateKernel", status);
    cl_mem buffer = make_buffer(state, sizeof values);
    CALL(clSetKernelArg, kernel, 0, sizeof(cl_mem), &buffer);
    bool launched =
        kernel && CALL(clEnqueueNDRangeKernel, state->queue, kernel, 1, NULL, &global_size, local_size, 0, NULL, NULL);
    CALL(clFinish, state->queue);
    if (CALL(clEnqueueReadBuffer, state->queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL) && launched)
        printf("last value %d\n", values[ITEMS - 1]);
    clReleaseMemObject(buffer);
    clReleaseKernel(kernel);
}

void step_launch(struct state *state, char **operands)
{
    launch(state, operands[0], NULL);
}

void step_oversized_launch(struct state *state, char **operands)
{
    launch(state, operands[0], &(size_t){1 << 20});
}

/* What a program does that never checked its kernel. Some drivers crash on it. */
void step_null_launch(struct state *state, char **operands)
{
    (void)operands;
    CALL(clEnqueueNDRangeKernel, state->queue, NULL, 1, NULL, &(size_t){ITEMS}, NULL, 0, NULL, NULL);
}

/* Leaves a buffer that lives in host memory unreleased. */
void step_hold(struct state *state, char **operands)
{
    (void)operands;
    static char host[4096] __attribute__((aligned(4096)));
    cl_int status;
    clCreateBuffer(state->context, CL_MEM_USE_HOST_PTR, sizeof host, host, &status);
    succeeded("clCreateBuffer", status);
}

/* Questions whose answer is an error. */
void step_probes(struct state *state, char **operands)
{
    (void)operands;
    const cl_device_info nvidia_warp_size = 0x4003;
    cl_platform_id platform;
    cl_uint answer;
    cl_int status;
    CALL(clGetDeviceInfo, state->device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
    CALL(clGetDeviceIDs, platform, CL_DEVICE_TYPE_CUSTOM, 0, NULL, &answer);
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    clCreateContextFromType(properties, CL_DEVICE_TYPE_ACCELERATOR, NULL, NULL, &status);
    succeeded("clCreateContextFromType", status);
    CALL(clGetDeviceInfo, state->device, nvidia_warp_size, sizeof answer, &answer, NULL);
}

void step_nulls(struct state *state, char **operands)
{
    (void)operands;
    const size_t size = 16;
    cl_int status;
    clCreateProgramWithSource(state->context, 1, (const char *[]){NULL}, NULL, NULL);
    clCreateProgramWithBinary(state->context, 1, &state->device, NULL, NULL, NULL, &status);
    succeeded("clCreateProgramWithBinary", status);
    clCreateProgramWithBinary(state->context, 1, &state->device, &size, (const unsigned char *[]){NULL}, NULL, NULL);
    clCreateProgramWithIL(state->context, NULL, size, NULL);
    CALL(clBuildProgram, NULL, 1, NULL, NULL, NULL, NULL);
    CALL(clCompileProgram, NULL, 0, NULL, NULL, 1, NULL, NULL, NULL, NULL);
    clLinkProgram(state->context, 0, NULL, NULL, 1, NULL, NULL, NULL, NULL);
    clCreateKernel(state->program, NULL, NULL);
    CALL(clSetKernelArg, NULL, 0, size, NULL);
    CALL(clEnqueueNDRangeKernel, NULL, NULL, 3, NULL, NULL, NULL, 1, NULL, NULL);
    CALL(clWaitForEvents, 0, NULL);
}

/* PoCL follows this pointer unchecked. */
void step_null_source(struct state *state, char **operands)
{
    (void)operands;
    clCreateProgramWithSource(state->context, 1, NULL, NULL, NULL);
}

static void read_back(struct state *state, size_t size, void *to)
{
    cl_mem buffer = make_buffer(state, ITEMS);
    CALL(clEnqueueReadBuffer, state->queue, buffer, CL_TRUE, 0, size, to, 0, NULL, NULL);
    clReleaseMemObject(buffer);
}

void step_bad_copy(struct state *state, char **operands)
{
    (void)operands;
    char values[2 * ITEMS];
    read_back(state, sizeof values, values);
}

/* A CPU device crashes as it writes there. */
void step_wild_copy(struct state *state, char **operands)
{
    (void)operands;
    read_back(state, ITEMS, (void *)8);
}

void step_hang(struct state *state, char **operands)
{
    (void)operands;
    cl_event never = clCreateUserEvent(state->context, NULL);
    CALL(clWaitForEvents, 1, &never);
}
