/* Usage: scenarios NAME */
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "test/programs/opencl_api/scenarios.h"

cl_platform_id platform;
cl_device_id device;
cl_context context;
cl_command_queue queue;
cl_int last_status;

void check(const char *call, cl_int status)
{
    if (status == CL_SUCCESS)
        return;
    printf("%s: %d\n", call, status);
    exit(2);
}

void *check_made(const char *call, void *made)
{
    check(call, last_status);
    return made;
}

cl_kernel make_kernel(const char *name)
{
    const char *source = "kernel void add(global int *numbers, int amount) { numbers[get_global_id(0)] += amount; }\n"
                         "kernel void sample(global int *numbers, read_only image2d_t image, sampler_t sampler)\n"
                         "{ numbers[get_global_id(0)] = read_imageui(image, sampler, (int2)(99, 0)).x; }\n";
    cl_program program = MAKE(clCreateProgramWithSource, context, 1, &source, NULL);
    CALL(clBuildProgram, program, 0, NULL, NULL, NULL, NULL);
    return MAKE(clCreateKernel, program, name);
}

void launch(cl_kernel kernel)
{
    CALL(clEnqueueNDRangeKernel, queue, kernel, 1, NULL, &(size_t){16}, NULL, 0, NULL, NULL);
}

cl_mem make_zeros(size_t size)
{
    cl_mem buffer = MAKE(clCreateBuffer, context, CL_MEM_READ_WRITE, size, NULL);
    CALL(clEnqueueFillBuffer, queue, buffer, &(int){0}, sizeof(int), 0, size, 0, NULL, NULL);
    return buffer;
}

void print_number(cl_mem buffer, size_t index)
{
    int number;
    CALL(clEnqueueReadBuffer, queue, buffer, CL_TRUE, index * sizeof number, sizeof number, &number, 0, NULL, NULL);
    printf("%d\n", number);
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        scenario *run;
    } scenarios[] = {{"buffers", buffers},
                     {"images", images},
                     {"shared-memory", shared_memory},
                     {"clones", clones},
                     {"queues", queues},
                     {"sub-devices", sub_devices},
                     {"native-kernel", native_kernel},
                     {"command-buffer", command_buffer},
                     {"wild-lists", wild_lists},
                     {"polls", polls},
                     {"failed-event", failed_event},
                     {"callbacks", callbacks}};

    CALL(clGetPlatformIDs, 1, &platform, NULL);
    CALL(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    context = MAKE(clCreateContext, NULL, 1, &device, NULL, NULL);
    queue = MAKE(clCreateCommandQueue, context, device, 0);
    for (size_t i = 0; count == 2 && i < COUNT_OF(scenarios); i++) {
        if (strcmp(scenarios[i].name, words[1]) == 0) {
            scenarios[i].run();
            return 0;
        }
    }
    fputs("usage: scenarios NAME\n", stderr);
    return 2;
}
