"""Builds and launches through OpenCL. Tests run a few lines of Python after `from opencl_calls import *`."""

import ctypes
import os
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p

cl = ctypes.CDLL("libOpenCL.so.1")
ALL_DEVICES, READ_WRITE = c_uint64(0xFFFFFFFF), c_uint64(1)
MAX_GROUP_SIZE, LOCAL_MEMORY = 0x1004, 0x1023
SOURCE = """
__kernel void smooth(__global float *values, const float weight, __local float *tile)
{
    tile[0] = weight;
    values[0] = tile[0];
}
__kernel __attribute__((reqd_work_group_size(8, 2, 1))) void tiled(__global float *values) { values[0] = 1; }
"""


def must(status):
    if status:
        print("failed:", status, flush=True)
        os._exit(1)


def attempt(name, *arguments):
    status = c_int()
    handle = ctypes.cast(cl[name], ctypes.CFUNCTYPE(c_void_p))(*arguments, byref(status))
    return status.value, c_void_p(handle)


def create(name, *arguments):
    status, handle = attempt(name, *arguments)
    must(status)
    return handle


platform, device = c_void_p(), c_void_p()
must(cl.clGetPlatformIDs(1, byref(platform), None))
must(cl.clGetDeviceIDs(platform, ALL_DEVICES, 1, byref(device), None))


def new_context():
    return create("clCreateContext", None, 1, byref(device), None, None)


def new_queue(owner):
    return create("clCreateCommandQueue", owner, device, c_uint64(0))


def new_buffer(owner):
    return create("clCreateBuffer", owner, READ_WRITE, c_size_t(4096), None)


context = new_context()
queue = new_queue(context)


def limit(query):
    value = c_uint64()
    must(cl.clGetDeviceInfo(device, query, c_size_t(8), byref(value), None))
    return value.value


def build(source=SOURCE, options=""):
    program = create("clCreateProgramWithSource", context, 1, byref(c_char_p(source.encode())), None)
    return cl.clBuildProgram(program, 0, None, options.encode(), None, None), program


def find(name, source=SOURCE):
    status, program = build(source)
    must(status)
    return attempt("clCreateKernel", program, name.encode())


def set_argument(kernel, index, value):
    """A plain number is a size of local memory."""
    if isinstance(value, int):
        return cl.clSetKernelArg(kernel, index, c_size_t(value), None)
    return cl.clSetKernelArg(kernel, index, c_size_t(ctypes.sizeof(value)), byref(value))


def kernel(name="smooth", given=(0, 1, 2), local=64):
    status, found = find(name)
    must(status)
    values = [new_buffer(context), ctypes.c_float(0.5), local]
    for index in given:
        must(set_argument(found, index, values[index]))
    return found


def launch(found, size=(64,), group=None, on=None):
    sizes = c_size_t * len(size)
    groups = group and sizes(*group)
    status = cl.clEnqueueNDRangeKernel(on or queue, found, len(size), None, sizes(*size), groups, 0, None, None)
    return status or cl.clFinish(on or queue)
