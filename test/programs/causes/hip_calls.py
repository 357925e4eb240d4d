"""Compiles and launches through HIP. Tests run a few lines of Python after `from hip_calls import *`."""

import ctypes
import os
from ctypes import byref, c_char_p, c_float, c_int, c_size_t, c_void_p

hip = ctypes.CDLL("libamdhip64.so.5")


def must(status):
    if status:
        print("failed:", status, flush=True)
        os._exit(1)


def compile_source(source, *options):
    program, words = c_void_p(), [word.encode() for word in ("--offload-arch=gfx90a", *options)]
    must(hip.hiprtcCreateProgram(byref(program), source.encode(), b"main.hip", 0, None, None))
    return hip.hiprtcCompileProgram(program, len(words), (c_char_p * len(words))(*words))


def find(name):
    module, function = c_void_p(), c_void_p()
    must(hip.hipInit(0))
    must(hip.hipModuleLoad(byref(module), os.environ["HIP_MODULE"].encode()))
    return hip.hipModuleGetFunction(byref(function), module, name.encode()), function


def launch(grid=(1, 1, 1), block=(64, 1, 1), shared=0, given=3):
    status, function = find("scale")
    must(status)
    count, values, factor = c_int(1), c_void_p(), c_float(2)
    must(hip.hipMalloc(byref(values), c_size_t(4096)))
    arguments = (c_void_p * 3)(*[ctypes.addressof(value) for value in (count, values, factor)][:given])
    return hip.hipModuleLaunchKernel(function, *grid, *block, shared, None, arguments, None)
