#define CL_ENABLE_BETA_EXTENSIONS
#include "test/programs/opencl_api/scenarios.h"

#include <CL/cl_ext.h>

static cl_kernel make_adder(cl_mem numbers, int amount)
{
    cl_kernel kernel = make_kernel("add");
    CALL(clSetKernelArg, kernel, 0, sizeof(cl_mem), &numbers);
    CALL(clSetKernelArg, kernel, 1, sizeof amount, &amount);
    return kernel;
}

/* The clone keeps the first argument, and outlives its original. */
void clones(void)
{
    cl_mem numbers = make_zeros(64);
    cl_kernel original = make_adder(numbers, 1), clone = MAKE(clCloneKernel, original);
    CALL(clSetKernelArg, clone, 1, sizeof(int), &(int){10});
    CALL(clReleaseKernel, original);
    launch(clone);
    print_number(numbers, 0);
}

void queues(void)
{
    const cl_queue_properties unordered[] = {CL_QUEUE_PROPERTIES,
                                             CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE, 0};
    MAKE(clCreateCommandQueueWithProperties, context, device, unordered);
    MAKE(clCreateCommandQueueWithProperties, context, device, NULL);
}

void sub_devices(void)
{
    const cl_device_partition_property one_unit[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1,
                                                     CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
    cl_device_id part;
    CALL(clCreateSubDevices, device, one_unit, 1, &part, NULL);
    MAKE(clCreateContext, NULL, 1, &part, NULL, NULL);
}

static void CL_CALLBACK store_answer(void *arguments)
{
    **(int **)arguments = 42;
}

void native_kernel(void)
{
    cl_mem numbers = make_zeros(64), arguments = numbers;
    const void *place = &arguments;
    CALL(clEnqueueNativeKernel, queue, store_answer, &arguments, sizeof(cl_mem), 1, &numbers, &place, 0, NULL, NULL);
    print_number(numbers, 0);
}

#define EXTENSION(name) __typeof__(&(name)) name##_found = clGetExtensionFunctionAddressForPlatform(platform, #name)

void command_buffer(void)
{
    EXTENSION(clCreateCommandBufferKHR);
    EXTENSION(clCommandNDRangeKernelKHR);
    EXTENSION(clFinalizeCommandBufferKHR);
    EXTENSION(clEnqueueCommandBufferKHR);
    printf("%s\n", clGetExtensionFunctionAddressForPlatform(platform, "clSVMAllocARM") ? "present" : "absent");
    cl_mem numbers = make_zeros(64);
    cl_command_buffer_khr commands = MAKE(clCreateCommandBufferKHR_found, 1, &queue, NULL);
    CALL(clCommandNDRangeKernelKHR_found, commands, NULL, NULL, make_adder(numbers, 5), 1, NULL, &(size_t){16}, NULL, 0,
         NULL, NULL, NULL);
    CALL(clFinalizeCommandBufferKHR_found, commands);
    for (int i = 0; i < 2; i++) {
        CALL(clEnqueueCommandBufferKHR_found, 0, NULL, commands, 0, NULL, NULL);
        CALL(clFinish, queue);
    }
    print_number(numbers, 15);
}

/* The NULL context is rejected before anything else is read. */
void wild_lists(void)
{
    const void *wild = (const void *)8;
    clCreateCommandQueueWithProperties(NULL, device, wild, &last_status);
    printf("%d\n", last_status);
    clCreateSamplerWithProperties(NULL, wild, &last_status);
    printf("%d\n", last_status);
    printf("%d\n", clSetEventCallback(MAKE(clCreateUserEvent, context), CL_COMPLETE, NULL, NULL));
}
