#include "test/programs/opencl_api/scenarios.h"

void buffers(void)
{
    cl_mem whole = make_zeros(4096), copy = make_zeros(512);
    cl_mem part = MAKE(clCreateSubBuffer, whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){1024, 256});
    CALL(clEnqueueFillBuffer, queue, part, &(int){7}, sizeof(int), 16, 64, 0, NULL, NULL);
    CALL(clEnqueueCopyBuffer, queue, part, copy, 16, 32, 8, 0, NULL, NULL);
    int *mapped = MAKE(clEnqueueMapBuffer, queue, copy, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 32, 8, 0, NULL, NULL);
    printf("%d\n", mapped[1]++);
    CALL(clEnqueueUnmapMemObject, queue, copy, mapped, 0, NULL, NULL);

    /* The longest list of parameters in OpenCL. */
    int rectangle[4];
    cl_event read;
    CALL(clEnqueueReadBufferRect, queue, copy, CL_FALSE, (size_t[]){0, 1, 0}, (size_t[]){0, 0, 0}, (size_t[]){8, 2, 1},
         32, 64, 8, 16, rectangle, 0, NULL, &read);
    CALL(clWaitForEvents, 1, &read);
    printf("%d\n", rectangle[1]);

    CALL(clRetainMemObject, whole);
    CALL(clReleaseMemObject, whole);
    CALL(clRetainMemObject, copy);
    CALL(clReleaseMemObject, copy);
    CALL(clReleaseMemObject, copy);
}

void images(void)
{
    const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    const cl_image_desc layout = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 8, .image_height = 4};
    const size_t origin[] = {0, 0, 0}, region[] = {8, 4, 1};
    cl_mem filled = MAKE(clCreateImage, context, CL_MEM_READ_WRITE, &format, &layout, NULL);
    cl_mem copy = MAKE(clCreateImage, context, CL_MEM_READ_WRITE, &format, &layout, NULL);
    CALL(clEnqueueFillImage, queue, filled, (cl_uint[]){9, 0, 0, 0}, origin, region, 0, NULL, NULL);
    CALL(clEnqueueCopyImage, queue, filled, copy, origin, origin, region, 0, NULL, NULL);
    size_t pitch;
    cl_uchar *pixels =
        MAKE(clEnqueueMapImage, queue, copy, CL_TRUE, CL_MAP_READ, origin, region, &pitch, NULL, 0, NULL, NULL);
    printf("%d\n", pixels[pitch]);
    CALL(clEnqueueUnmapMemObject, queue, copy, pixels, 0, NULL, NULL);
    CALL(clReleaseMemObject, filled);

    const cl_sampler_properties properties[] = {CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_CLAMP_TO_EDGE,
                                                CL_SAMPLER_NORMALIZED_COORDS, CL_FALSE, 0};
    cl_sampler sampler = MAKE(clCreateSamplerWithProperties, context, properties);
    cl_kernel kernel = make_kernel("sample");
    cl_mem numbers = make_zeros(64);
    CALL(clSetKernelArg, kernel, 0, sizeof(cl_mem), &numbers);
    CALL(clSetKernelArg, kernel, 1, sizeof(cl_mem), &copy);
    CALL(clSetKernelArg, kernel, 2, sizeof(cl_sampler), &sampler);
    launch(kernel);
    print_number(numbers, 3);
}

void shared_memory(void)
{
    int *first = clSVMAlloc(context, CL_MEM_READ_WRITE, 64, 0), *kept = clSVMAlloc(context, CL_MEM_READ_WRITE, 128, 0);
    void *queued = clSVMAlloc(context, CL_MEM_READ_WRITE, 256, 0);
    CALL(clEnqueueSVMMemFill, queue, first, &(int){4}, sizeof(int), 64, 0, NULL, NULL);
    CALL(clEnqueueSVMMemcpy, queue, CL_FALSE, kept + 16, first, 64, 0, NULL, NULL);
    cl_kernel kernel = make_kernel("add");
    CALL(clSetKernelArgSVMPointer, kernel, 0, kept + 16);
    CALL(clSetKernelArg, kernel, 1, sizeof(int), &(int){2});
    launch(kernel);
    CALL(clEnqueueSVMMap, queue, CL_TRUE, CL_MAP_READ, kept, 128, 0, NULL, NULL);
    printf("%d\n", kept[31]);
    CALL(clEnqueueSVMUnmap, queue, kept, 0, NULL, NULL);
    CALL(clEnqueueSVMFree, queue, 1, &queued, NULL, NULL, 0, NULL, NULL);
    CALL(clFinish, queue);
    clSVMFree(context, first);
}
