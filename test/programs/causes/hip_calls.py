"""Compiles and launches through HIP. Tests run a few lines of Python after `from hip_calls import *`."""

import ctypes
import os
import struct
from ctypes import byref, c_char_p, c_float, c_int, c_size_t, c_void_p
from pathlib import Path

hip = ctypes.CDLL("libamdhip64.so.5")


class Dim3(ctypes.Structure):
    _fields_ = [(axis, ctypes.c_uint) for axis in "xyz"]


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


def launch_registered(name):
    """As hipcc's start-up code and launch stub do."""
    image = ctypes.create_string_buffer(Path(os.environ["HIP_MODULE"]).read_bytes())
    wrapper, stub = struct.pack("4sIPP", b"FPIH", 1, ctypes.addressof(image), 0), c_int()
    register = hip["__hipRegisterFatBinary"]
    register.restype = c_void_p
    code, symbol = c_void_p(register(wrapper)), name.encode()
    hip["__hipRegisterFunction"](code, byref(stub), symbol, symbol, -1, None, None, None, None, None)
    count, values, factor, one = c_int(1), c_void_p(), c_float(2), Dim3(1, 1, 1)
    must(hip.hipMalloc(byref(values), c_size_t(4096)))
    arguments = (c_void_p * 3)(*[ctypes.addressof(value) for value in (count, values, factor)])
    return hip.hipLaunchKernel(byref(stub), one, one, arguments, c_size_t(0), None)
