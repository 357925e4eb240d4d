/* Usage: opencl SCENARIO. Prints a failing call's code and exits with 1. */
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SIZE = 1024
};

static cl_context context;
static cl_device_id device;
static cl_command_queue queue;

static void check(cl_int status)
{
    if (status == CL_SUCCESS)
        return;
    printf("error %d\n", status);
    exit(1);
}

static cl_mem buffer_of(size_t size)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, &status);
    check(status);
    return buffer;
}

static void launch_on(void *handle)
{
    const char *source = "__kernel void clear(__global int *out) { out[get_global_id(0)] = 0; }";
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    check(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "clear", NULL);
    check(clSetKernelArg(kernel, 0, sizeof handle, &handle));
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){SIZE / sizeof(int)}, NULL, 0, NULL, NULL));
    check(clFinish(queue));
}

static void exhaust(void)
{
    cl_ulong largest;
    check(clGetDeviceInfo(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof largest, &largest, NULL));
    buffer_of(SIZE);
    buffer_of(largest + 1);
}

static void map_and_keep(void)
{
    cl_int status;
    printf("%p\n", clEnqueueMapBuffer(queue, buffer_of(SIZE), CL_TRUE, CL_MAP_READ, 0, SIZE, 0, NULL, NULL, &status));
    check(status);
}

/* The sizes are random, so that the calls compress badly and soon fill a small trace. */
static void free_list_and_run_on(void)
{
    void *shared[3];
    for (size_t index = 0; index < 3; index++)
        shared[index] = clSVMAlloc(context, CL_MEM_READ_WRITE, (index + 1) * SIZE, 0);
    check(clEnqueueSVMFree(queue, 2, shared, NULL, NULL, 0, NULL, NULL));
    check(clFinish(queue));
    for (int round = 0; round < 400000; round++)
        check(clReleaseMemObject(buffer_of(1 + (size_t)random() % 65536)));
}

int main(int count, char **words)
{
    static char *host;
    cl_platform_id platform;
    host = calloc(2, SIZE);
    check(count == 2 ? clGetPlatformIDs(1, &platform, NULL) : CL_INVALID_VALUE);
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);

    if (strcmp(words[1], "host_argument") == 0)
        launch_on(host);
    else if (strcmp(words[1], "overrun") == 0)
        check(clEnqueueWriteBuffer(queue, buffer_of(SIZE), CL_TRUE, 24, SIZE, host, 0, NULL, NULL));
    else if (strcmp(words[1], "exhaustion") == 0)
        exhaust();
    else if (strcmp(words[1], "mapped") == 0)
        map_and_keep();
    else if (strcmp(words[1], "freed_list") == 0)
        free_list_and_run_on();
    return 0;
}
