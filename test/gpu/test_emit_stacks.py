"""Launches that real software made, captured and then emitted."""

import sys
from importlib.util import find_spec

import pytest
from harness import ROOT, traced
from harness.cuda import PROGRAMS, made_by_nvcc
from harness.emit import assert_ends, emit


def emit_capture(gpu, kernel, command, **variables):
    result = traced(command, gpu.scratch, {**gpu.env, "CLTRACE_CAPTURE": kernel, **variables}, cwd=gpu.scratch)
    emitted = emit(result.folder, gpu.scratch)
    assert "on captured inputs" in emitted.stdout, result.stderr
    return emitted


@pytest.mark.parametrize(
    ("package", "job", "kernel"), [("triton", "triton_kernel", "square"), ("cupy", "cupy_job", "halve")]
)
def test_a_python_stacks_kernel_matches(gpu, package, job, kernel):
    if not find_spec(package):
        pytest.skip(f"needs {package}")
    emitted = emit_capture(gpu, kernel, [sys.executable, ROOT / "test/programs/stacks/workloads.py", job])
    for words in ([], ["--relocate"]):
        assert_ends(emitted.run(gpu.env, *words), 0, "match:")


def test_an_nvcc_programs_kernel_matches(gpu):
    emitted = emit_capture(gpu, "scale", [made_by_nvcc(PROGRAMS / f"runtime-{gpu.fitting_target}")])
    result = emitted.run(gpu.env)
    assert_ends(result, 0, "match:")
    assert "1 at their recorded addresses, 0 relocated" in result.stdout


def test_an_opencl_kernel_matches(gpu):
    assert_ends(emit_capture(gpu, "scale", [PROGRAMS / "opencl"]).run(gpu.env), 0, "match:")
