/* An OpenCL library that does nothing, so that a test spends its time in the recorder. */
#include <CL/cl.h>
#include <errno.h>
#include <stdint.h>

/* Leaves errno set, which the shim must pass on. */
cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    (void)index, (void)size, (void)value;
    errno = EDOM;
    return kernel ? CL_SUCCESS : CL_INVALID_KERNEL;
}

/* The "queue" is a function, so that a test can do anything inside a call. */
cl_int clFinish(cl_command_queue queue)
{
    ((void (*)(void))(uintptr_t)queue)();
    return CL_SUCCESS;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **pieces, const size_t *sizes,
                                     cl_int *status)
{
    (void)context, (void)count, (void)sizes;
    if (status)
        *status = CL_SUCCESS;
    return (cl_program)pieces;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                      void(CL_CALLBACK *notify)(cl_program, void *), void *user_data)
{
    (void)program, (void)count, (void)devices, (void)options, (void)notify, (void)user_data;
    return CL_SUCCESS;
}
