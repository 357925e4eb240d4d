"""Compiles, links and loads through dlsym. Tests run a few lines of Python after `from calls import *`."""

import ctypes
import os
import sys
from ctypes import byref, c_char_p, c_int, c_size_t, c_void_p, create_string_buffer
from functools import cache

ERROR_LOG, ERROR_LOG_SIZE, INFO_LOG, INFO_LOG_SIZE, OPTIMIZATION_LEVEL = 5, 6, 3, 4, 7
JIT_LINK_CUBIN, JIT_LINK_PTX, DRIVER_CUBIN, DRIVER_PTX = 1, 2, 0, 1


@cache
def library(name):
    return ctypes.CDLL(name if name.startswith("libcuda") else os.path.join(os.environ["TOOLKIT"], name))


def nvrtc():
    return library("libnvrtc.so")


def jit_link():
    return library("libnvJitLink.so")


def strings(words):
    return (c_char_p * len(words))(*words)


def read(path):
    with open(path, "rb") as file:
        return file.read()


def must(status):
    if status:
        print("failed:", status)
        sys.exit(1)


def fetch(owner, getter, handle):
    size = c_size_t()
    must(owner[getter + "Size"](handle, byref(size)))
    buffer = create_string_buffer(size.value)
    must(owner[getter](handle, buffer))
    return buffer.raw


def compile_source(source, *options, name=b"main.cu", headers=None, expressions=(), output="PTX"):
    """Never asks for the log."""
    program, headers = c_void_p(), headers or {}
    texts, names = strings(list(headers.values())), strings(list(headers))
    must(nvrtc().nvrtcCreateProgram(byref(program), source, name, len(headers), texts, names))
    for expression in expressions:
        must(nvrtc().nvrtcAddNameExpression(program, expression))
    must(nvrtc().nvrtcCompileProgram(program, len(options), strings(options)))
    code = fetch(nvrtc(), "nvrtcGet" + output, program)
    must(nvrtc().nvrtcDestroyProgram(byref(program)))
    return code


def start_link(*options):
    link = c_void_p()
    must(jit_link().nvJitLinkCreate(byref(link), len(options), strings(options)))
    return link


def add_to_link(link, code, name, kind=JIT_LINK_PTX):
    return jit_link().nvJitLinkAddData(link, kind, code, c_size_t(len(code)), name)


def finish_link(link):
    must(jit_link().nvJitLinkComplete(link))
    code = fetch(jit_link(), "nvJitLinkGetLinkedCubin", link)
    must(jit_link().nvJitLinkDestroy(byref(link)))
    return code


@cache
def driver(name):
    """A call of the CUDA driver, found as the runtime finds it."""
    address = c_void_p()
    must(library("libcuda.so.1").cuGetProcAddress_v2(name.encode(), byref(address), 12000, c_size_t(0), None))
    return ctypes.CFUNCTYPE(c_int)(address.value)


def start_driver():
    context = c_void_p()
    must(driver("cuInit")(0))
    must(driver("cuDevicePrimaryCtxRetain")(byref(context), 0))
    must(driver("cuCtxSetCurrent")(context))


def load(code, kernel):
    module = c_void_p()
    must(driver("cuModuleLoadData")(byref(module), code))
    must(driver("cuModuleGetFunction")(byref(c_void_p()), module, kernel))
    print("loaded")


class DriverLink:
    def __init__(self, options=None):
        options = options or {}
        self.handle = c_void_p()
        self.names = (c_int * len(options))(*options)
        self.values = (c_size_t * len(options))(*options.values())
        arrays = (self.names, self.values) if options else (None, None)
        must(driver("cuLinkCreate")(len(options), *arrays, byref(self.handle)))

    def add(self, code, name, kind=DRIVER_PTX):
        size = c_size_t(len(code) + (kind == DRIVER_PTX))
        return driver("cuLinkAddData")(self.handle, kind, code, size, name, 0, None, None)

    def add_file(self, path):
        return driver("cuLinkAddFile")(self.handle, DRIVER_PTX, path, 0, None, None)

    def finish(self):
        output, size = c_void_p(), c_size_t()
        must(driver("cuLinkComplete")(self.handle, byref(output), byref(size)))
        code = ctypes.string_at(output, size.value)
        must(driver("cuLinkDestroy")(self.handle))
        return code
