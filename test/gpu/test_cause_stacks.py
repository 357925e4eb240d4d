"""Mistakes in builds and calls, made through the CUDA runtime, CuPy and NVIDIA's OpenCL compiler."""

import sys
from importlib.util import find_spec

import pytest
from harness import BUILD, traced, traced_like_untraced
from harness.causes import assert_cause, lines
from harness.cuda import made_by_nvcc


@pytest.mark.parametrize(
    ("mistake", "cause", "fact"),
    [
        ("block", "launch-over-limit", "2048 threads"),
        ("grid", "launch-over-limit", "70000 in y"),
        ("empty", "launch-over-limit", "a grid of 0"),
        ("shared", "launch-over-limit", "opted in to 49152"),
        ("fork", "context-misuse", "forked"),
    ],
)
def test_cuda_runtime(gpu, mistake, cause, fact):
    assert_cause(gpu.trace([made_by_nvcc(BUILD / "test/programs/causes/runtime"), mistake], "", 1), cause, fact)


@pytest.mark.parametrize(
    ("call", "cause", "fact"),
    [
        ("build(options='-w -cl-fastest')[0]", "build-option-invalid", '"-cl-fastest"'),
        ("build('#include <grid.h>' + SOURCE)[0]", "build-input-missing", "grid.h"),
        ("launch(kernel(local=2 * limit(LOCAL_MEMORY)))", "launch-over-limit", "bytes of local memory"),
    ],
)
def test_nvidia_opencl(gpu, call, cause, fact):
    assert_cause(traced_like_untraced(lines("opencl", f"must({call})"), gpu.scratch, gpu.env), cause, fact)


def test_cupy_kernel_without_extern_c(gpu):
    if not find_spec("cupy"):
        pytest.skip("needs CuPy")
    text = "import cupy; cupy.RawKernel('__global__ void idle() {}', 'idle')((1,), (1,), ())"
    result = traced([sys.executable, "-c", text], gpu.scratch, {**gpu.env, "CUPY_CACHE_DIR": gpu.scratch})
    assert_cause(result, "kernel-not-found", "ask for _Z4idlev")
