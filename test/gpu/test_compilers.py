"""Compiles and links that only the real driver can judge."""

import re
import sys
from importlib.util import find_spec

import pytest
from harness.compilers import SCRIPTS, builds_of, log_of, trace_on_driver
from harness.cuda import assert_diagnosed, assert_healthy

RAW_KERNEL = SCRIPTS / "raw_kernel.py"
HEAD = b".version 7.0\n.target sm_75\n.address_size 64\n"
CALLER = HEAD + b".extern .func helper();\n.visible .entry top() { call helper, (); ret; }\n"
CALLEE = HEAD + b".visible .func helper() { ret; }\n"


@pytest.fixture
def cupy(gpu, tmp_path):
    if not find_spec("cupy"):
        pytest.skip("needs CuPy")
    # With a warm cache, CuPy would not compile.
    gpu.env["CUPY_CACHE_IN_MEMORY"] = "1"
    gpu.env["CUPY_CACHE_DIR"] = tmp_path / "cache"
    return gpu


def test_cupy_raw_kernel(cupy):
    result = cupy.trace([sys.executable, RAW_KERNEL], "[0.0, 2.0, 4.0, 6.0]\n")
    assert_healthy(result)
    builds = builds_of(result)
    (module,) = (build for build in builds if "twice" in build["kernels"])
    assert [builds[number - 1]["call"] for number in module["parts"]] == ["nvrtcCompileProgram"]


def test_cupy_broken_raw_kernel(cupy):
    result = cupy.trace([sys.executable, RAW_KERNEL, "broken"], "it did not compile\n", 1)
    line = RAW_KERNEL.read_text().splitlines().index("    kernel((1,), (4,), (values,))") + 1
    source_line = re.escape("values[threadIdx.x] *= fcator;")
    assert_diagnosed(result, "build-error", source_line, '"fcator" is undefined', rf"raw_kernel\.py:{line}\b")
    assert "1 error detected" in log_of(builds_of(result)[-1])


def test_link_of_two_inputs(gpu):
    text = f"""
        link = DriverLink()
        must(link.add({CALLER}, b"caller.ptx") or link.add({CALLEE}, b"callee.ptx"))
        load(link.finish(), b"top")
        """
    result = trace_on_driver(gpu, text, "loaded\n")
    assert_healthy(result)
    assert [(len(build["inputs"]), build["parts"]) for build in builds_of(result)] == [(2, []), (1, [1])]
    assert gpu.replay(result)["findings"] == []


def test_link_with_a_symbol_defined_twice(gpu):
    text = f"""
        link = DriverLink()
        must(link.add({CALLEE}, b"first.ptx"))
        sys.exit(link.add({CALLEE}, b"second.ptx") != 0)
        """
    assert_diagnosed(trace_on_driver(gpu, text, "", 1), "build-error", "Multiple definition of 'helper'")


def test_link_with_an_undefined_reference(gpu):
    text = f"""
        link = DriverLink()
        must(link.add({CALLER}, b"caller.ptx"))
        sys.exit(driver("cuLinkComplete")(link.handle, byref(c_void_p()), byref(c_size_t())) != 0)
        """
    assert_diagnosed(trace_on_driver(gpu, text, "", 1), "build-error", "Undefined reference to 'helper'")
