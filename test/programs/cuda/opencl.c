/* Builds and runs one kernel on the first OpenCL GPU. A failure prints its bare code and exits 1. */
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    VALUE_COUNT = 256
};

static const char *source = "kernel void scale(global float *values, float factor, uint count)\n"
                            "{\n"
                            "    size_t index = get_global_id(0);\n"
                            "    if (index < count)\n"
                            "        values[index] = values[index] * factor + 1;\n"
                            "}\n";

static cl_int status;

static void exit_on_failure(const char *name)
{
    if (status == CL_SUCCESS)
        return;
    printf("%s: %d\n", name, status);
    exit(1);
}

#define MUST(call, ...) (status = call(__VA_ARGS__), exit_on_failure(#call))
#define CREATE(result, call, ...) (result = call(__VA_ARGS__, &status), exit_on_failure(#call))

static cl_kernel build_kernel(cl_context context, cl_device_id device)
{
    cl_program program;
    CREATE(program, clCreateProgramWithSource, context, 1, &source, NULL);
    status = clBuildProgram(program, 1, &device, "", NULL, NULL);
    if (status != CL_SUCCESS) {
        char log[4096] = "";
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        printf("log: [%s]\n", log);
    }
    exit_on_failure("clBuildProgram");

    cl_kernel kernel;
    CREATE(kernel, clCreateKernel, program, "scale");
    MUST(clReleaseProgram, program);
    return kernel;
}

int main(void)
{
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    MUST(clGetPlatformIDs, 1, &platform, NULL);
    MUST(clGetDeviceIDs, platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL);
    CREATE(context, clCreateContext, NULL, 1, &device, NULL, NULL);
    CREATE(queue, clCreateCommandQueueWithProperties, context, device, NULL);
    cl_kernel kernel = build_kernel(context, device);

    float host[VALUE_COUNT];
    for (int index = 0; index < VALUE_COUNT; index++)
        host[index] = index;
    cl_mem values;
    CREATE(values, clCreateBuffer, context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, sizeof host, host);
    MUST(clSetKernelArg, kernel, 0, sizeof values, &values);
    MUST(clSetKernelArg, kernel, 1, sizeof(cl_float), &(cl_float){2});
    MUST(clSetKernelArg, kernel, 2, sizeof(cl_uint), &(cl_uint){VALUE_COUNT});
    MUST(clEnqueueNDRangeKernel, queue, kernel, 1, NULL, &(size_t){VALUE_COUNT}, NULL, 0, NULL, NULL);
    MUST(clFinish, queue);
    MUST(clEnqueueReadBuffer, queue, values, CL_TRUE, 0, sizeof host, host, 0, NULL, NULL);
    printf("last value %g\n", host[VALUE_COUNT - 1]);

    MUST(clReleaseMemObject, values);
    MUST(clReleaseKernel, kernel);
    MUST(clReleaseCommandQueue, queue);
    MUST(clReleaseContext, context);
    return 0;
}
