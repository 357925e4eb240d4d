/*
 * Does the OpenCL steps that its command line lists, and exits with 1 if one failed.
 *
 *   options=TEXT    for the builds that follow
 *   header=FILE     hands FILE, under that name, to the compiles that follow
 *   build=FILE      builds a source          load=FILE   builds a binary       save=FILE   writes the last binary
 *   compile=FILE    compiles a source        link        links all compiles so far
 *   buffers=KERNEL  shared=KERNEL  parts=KERNEL  images=KERNEL  oversized=KERNEL    launches with those arguments
 *   chain=KERNEL    hidden=KERNEL  gated=KERNEL  series=KERNEL
 *
 * Memory is filled with ones, so a kernel can tell this run from a replay on zeros.
 */
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>

#include "base/array.h"
#include "base/bytes.h"

enum {
    ITEMS = 4096,
    MOST = 8
};

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program, compiled[MOST], headers[MOST];
static const char *options = "", *header_names[MOST];
static cl_uint compiled_count, header_count;
static cl_int ones[ITEMS];
static bool failed;

static void check(cl_int status)
{
    if (status != CL_SUCCESS)
        printf("status %d\n", status);
    failed |= status != CL_SUCCESS;
}

static struct bytes read_file(const char *path)
{
    static uint8_t contents[1 << 22];
    FILE *file = fopen(path, "rb");
    if (!file) {
        perror(path);
        exit(2);
    }
    size_t size = fread(contents, 1, sizeof contents, file);
    fclose(file);
    return (struct bytes){contents, size};
}

static cl_program from_source(const char *path)
{
    struct bytes source = read_file(path);
    const char *text = (const char *)source.data;
    return clCreateProgramWithSource(context, 1, &text, &source.size, NULL);
}

static void set_options(const char *text)
{
    options = text;
}

static void add_header(const char *path)
{
    header_names[header_count] = path;
    headers[header_count++] = from_source(path);
}

static void build(const char *path)
{
    program = from_source(path);
    check(clBuildProgram(program, 1, &device, options, NULL, NULL));
}

static void load(const char *path)
{
    struct bytes binary = read_file(path);
    cl_int status;
    program = clCreateProgramWithBinary(context, 1, &device, &binary.size, &binary.data, NULL, &status);
    check(program ? clBuildProgram(program, 1, &device, options, NULL, NULL) : status);
}

static void save(const char *path)
{
    size_t size;
    check(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    unsigned char *binary = malloc(size);
    check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    FILE *file = fopen(path, "wb");
    check(!file || fwrite(binary, 1, size, file) != size || fclose(file) != 0);
    free(binary);
}

static void compile(const char *path)
{
    program = compiled[compiled_count++] = from_source(path);
    check(clCompileProgram(program, 1, &device, options, header_count, header_count ? headers : NULL,
                           header_count ? header_names : NULL, NULL, NULL));
}

static void link_all(const char *unused)
{
    (void)unused;
    cl_int status;
    program = clLinkProgram(context, 1, &device, "", compiled_count, compiled, NULL, NULL, &status);
    check(status);
}

static cl_mem new_buffer(void)
{
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof ones, ones, NULL);
}

static void set_object(cl_kernel kernel, cl_uint index, void *object)
{
    check(clSetKernelArg(kernel, index, sizeof object, &object));
}

static void launch(cl_kernel kernel, size_t local_width)
{
    check(clEnqueueNDRangeKernel(queue, kernel, 2, (size_t[]){8, 1}, (size_t[]){16, 4}, (size_t[]){local_width, 2}, 0,
                                 NULL, NULL));
    check(clFinish(queue));
}

/* (global int *first, global int *again, global int *other, global int *none, int count, local int *scratch) */
static cl_kernel with_buffers(const char *name)
{
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    cl_mem first = new_buffer();
    set_object(kernel, 0, first);
    set_object(kernel, 1, first);
    set_object(kernel, 2, new_buffer());
    set_object(kernel, 3, NULL);
    check(clSetKernelArg(kernel, 4, sizeof(cl_int), &(cl_int){ITEMS}));
    check(clSetKernelArg(kernel, 5, 64, NULL));
    return kernel;
}

static void launch_with_buffers(const char *name)
{
    launch(with_buffers(name), 4);
}

static void launch_oversized(const char *name)
{
    launch(with_buffers(name), 1 << 20);
}

/* (global int *start, global int *inside), which is 5 further on */
static void launch_with_shared_memory(const char *name)
{
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    cl_int *memory = clSVMAlloc(context, CL_MEM_READ_WRITE, sizeof ones, 0);
    check(clEnqueueSVMMemcpy(queue, CL_TRUE, memory, ones, sizeof ones, 0, NULL, NULL));
    check(clSetKernelArgSVMPointer(kernel, 0, memory));
    check(clSetKernelArgSVMPointer(kernel, 1, memory + 5));
    launch(kernel, 4);
}

/* (global int *later, global int *earlier): parts of one buffer, at items 1024 and 512 */
static void launch_with_parts(const char *name)
{
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    cl_mem whole = new_buffer();
    for (cl_uint index = 0; index < 2; index++) {
        cl_buffer_region region = {4096 >> index, 4096};
        set_object(kernel, index, clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL));
    }
    launch(kernel, 4);
}

/* (read_only image2d_t image, sampler_t sampler): 32 by 8, of four 32-bit integers */
static void launch_with_images(const char *name)
{
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    cl_image_desc description = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 32, .image_height = 8};
    set_object(kernel, 0,
               clCreateImage(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                             &(cl_image_format){CL_RGBA, CL_SIGNED_INT32}, &description, ones, NULL));
    set_object(kernel, 1, clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, NULL));
    launch(kernel, 4);
}

/* (global struct node *first): three nodes of {next, value}, each in shared virtual memory of its own */
static void launch_with_chain(const char *name)
{
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    void *first = NULL;
    for (uintptr_t value = 1; value <= 3; value++) {
        uintptr_t node[] = {(uintptr_t)first, value};
        first = clSVMAlloc(context, CL_MEM_READ_WRITE, sizeof node, 0);
        check(clEnqueueSVMMemcpy(queue, CL_TRUE, first, node, sizeof node, 0, NULL, NULL));
    }
    check(clSetKernelArgSVMPointer(kernel, 0, first));
    launch(kernel, 4);
}

/* As buffers=, but the host may not read `other`. */
static void launch_with_hidden_buffer(const char *name)
{
    cl_kernel kernel = with_buffers(name);
    set_object(kernel, 2,
               clCreateBuffer(context, CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_NO_ACCESS, sizeof ones, ones, NULL));
    launch(kernel, 4);
}

/* As buffers=, but it waits for an event that is set only after the call has returned. */
static void launch_gated(const char *name)
{
    cl_event gate = clCreateUserEvent(context, NULL);
    check(clEnqueueNDRangeKernel(queue, with_buffers(name), 1, NULL, (size_t[]){4}, NULL, 1, &gate, NULL));
    check(clSetUserEventStatus(gate, CL_COMPLETE));
    check(clFinish(queue));
}

/* (global uint *state): 1 MiB, launched six times */
static void launch_in_series(const char *name)
{
    static cl_uint state[1 << 18];
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    set_object(kernel, 0, clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof state, state, NULL));
    for (int time = 0; time < 6; time++)
        check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){COUNT_OF(state)}, NULL, 0, NULL, NULL));
    check(clFinish(queue));
}

static const struct {
    const char *name;
    void (*run)(const char *value);
} steps[] = {
    {"options=", set_options},
    {"header=", add_header},
    {"build=", build},
    {"load=", load},
    {"save=", save},
    {"compile=", compile},
    {"link", link_all},
    {"buffers=", launch_with_buffers},
    {"oversized=", launch_oversized},
    {"shared=", launch_with_shared_memory},
    {"parts=", launch_with_parts},
    {"images=", launch_with_images},
    {"chain=", launch_with_chain},
    {"hidden=", launch_with_hidden_buffer},
    {"gated=", launch_gated},
    {"series=", launch_in_series},
};

int main(int count, char **words)
{
    cl_platform_id platform;
    check(clGetPlatformIDs(1, &platform, NULL));
    if (failed)
        return 2;
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    for (size_t index = 0; index < ITEMS; index++)
        ones[index] = 1;

    for (int word = 1; word < count; word++)
        for (size_t step = 0; step < COUNT_OF(steps); step++)
            if (starts_with(words[word], steps[step].name))
                steps[step].run(words[word] + strlen(steps[step].name));
    return failed;
}
