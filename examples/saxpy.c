/* An ordinary OpenCL program for the demo to trace. Like many, it says nothing of a failure but its code. */
#include <CL/cl.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    COUNT = 4096,
    PLATFORM_LIMIT = 16,
};

static const float FACTOR = 3;

static void check(cl_int status)
{
    if (status != CL_SUCCESS)
        errx(EXIT_FAILURE, "OpenCL error %d", status);
}

/* The caller frees the text. */
static char *read_source(const char *path)
{
    FILE *file = fopen(path, "r");
    if (!file)
        err(EXIT_FAILURE, "%s", path);
    char *source = NULL;
    size_t capacity = 0;
    if (getdelim(&source, &capacity, '\0', file) < 0)
        errx(EXIT_FAILURE, "%s: empty or unreadable", path);
    fclose(file);
    return source;
}

/* The first GPU, or else the first device of any type. */
static cl_device_id choose_device(void)
{
    static const cl_device_type types[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ALL};
    cl_platform_id platforms[PLATFORM_LIMIT];
    cl_uint platform_count;
    check(clGetPlatformIDs(PLATFORM_LIMIT, platforms, &platform_count));

    cl_device_id device = NULL;
    cl_int status = CL_DEVICE_NOT_FOUND;
    for (size_t type = 0; type < sizeof types / sizeof *types && status != CL_SUCCESS; type++)
        for (cl_uint index = 0; index < platform_count && index < PLATFORM_LIMIT && status != CL_SUCCESS; index++)
            status = clGetDeviceIDs(platforms[index], types[type], 1, &device, NULL);
    check(status);
    return device;
}

static cl_kernel build_kernel(cl_context context, cl_device_id device, const char *source)
{
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(status);
    check(clBuildProgram(program, 1, &device, "-cl-mad-enable", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "saxpy", &status);
    check(status);
    check(clReleaseProgram(program));
    return kernel;
}

static cl_mem upload(cl_context context, float *values)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, COUNT * sizeof *values, values, &status);
    check(status);
    return buffer;
}

static void run_kernel(cl_context context, cl_device_id device, cl_kernel kernel, float *x, float *y)
{
    cl_int status;
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check(status);

    cl_mem x_buffer = upload(context, x), y_buffer = upload(context, y);
    cl_uint count = COUNT;
    size_t work_items = COUNT;
    check(clSetKernelArg(kernel, 0, sizeof FACTOR, &FACTOR));
    check(clSetKernelArg(kernel, 1, sizeof(cl_mem), &x_buffer));
    check(clSetKernelArg(kernel, 2, sizeof(cl_mem), &y_buffer));
    check(clSetKernelArg(kernel, 3, sizeof count, &count));
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &work_items, NULL, 0, NULL, NULL));
    check(clEnqueueReadBuffer(queue, y_buffer, CL_TRUE, 0, COUNT * sizeof *y, y, 0, NULL, NULL));

    check(clReleaseMemObject(x_buffer));
    check(clReleaseMemObject(y_buffer));
    check(clReleaseCommandQueue(queue));
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "usage: saxpy KERNEL_FILE");
    char *source = read_source(argv[1]);

    cl_int status;
    cl_device_id device = choose_device();
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status);
    cl_kernel kernel = build_kernel(context, device, source);
    free(source);

    static float x[COUNT], y[COUNT];
    for (int index = 0; index < COUNT; index++) {
        x[index] = (float)index;
        y[index] = 1;
    }
    run_kernel(context, device, kernel, x, y);
    check(clReleaseKernel(kernel));
    check(clReleaseContext(context));

    /* Small whole numbers are exact in a float. */
    for (int index = 0; index < COUNT; index++)
        if (y[index] != FACTOR * x[index] + 1)
            errx(EXIT_FAILURE, "y[%d] is %g", index, y[index]);
    printf("saxpy: all %d results are right\n", COUNT);
    return EXIT_SUCCESS;
}
