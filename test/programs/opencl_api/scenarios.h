/* Each scenario runs on the first OpenCL device, prints its results, and exits with 2 at a failure it did not plan. */
#pragma once

#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>

extern cl_platform_id platform;
extern cl_device_id device;
extern cl_context context;
extern cl_command_queue queue;
extern cl_int last_status;

void check(const char *call, cl_int status);
#define CALL(function, ...) check(#function, function(__VA_ARGS__))

/* For a call that ends with errcode_ret. */
void *check_made(const char *call, void *made);
#define MAKE(function, ...) check_made(#function, function(__VA_ARGS__, &last_status))

/* One of add(int *numbers, int amount) and sample(int *numbers, image2d_t, sampler_t). */
cl_kernel make_kernel(const char *name);

/* Of 16 work items. */
void launch(cl_kernel kernel);

cl_mem make_zeros(size_t size);
void print_number(cl_mem buffer, size_t index);

typedef void scenario(void);
scenario buffers, images, shared_memory;
scenario clones, queues, sub_devices, native_kernel, command_buffer, wild_lists;
scenario polls, failed_event, callbacks;
