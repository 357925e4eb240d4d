"""Triton compiles in Python, and runs ptxas as a child."""

import sys
from importlib.util import find_spec

import pytest
from harness import ROOT, report_json, traced
from harness.cuda import assert_diagnosed, assert_healthy


def run_kernel(gpu, instruction):
    if not find_spec("triton"):
        pytest.skip("needs Triton")
    command = [sys.executable, ROOT / "test/programs/children/triton_kernel.py", instruction]
    result = traced(command, gpu.scratch, {"TRITON_CACHE_DIR": gpu.scratch / "cache"}, cwd=gpu.scratch)
    builds = report_json("builds", result.trace)["builds"]
    [child] = [build for build in builds if build["kind"] == "child"]
    assert child["call"].startswith("ptxas")
    assert child["site"].startswith("triton_kernel.py:")
    return result, child, builds


def test_a_module_links_back_to_ptxas(gpu):
    result, child, builds = run_kernel(gpu, "neg.s32")
    assert (result.returncode, result.stdout) == (0, "-127\n"), result.stderr
    assert_healthy(result)
    assert [build["launches"] for build in builds if build["parts"] == [child["number"]]] == [1]


def test_a_failing_ptxas_is_a_build_with_its_log(gpu):
    result, child, _ = run_kernel(gpu, "negate.s32")
    assert result.returncode == 1
    assert (child["outcome"], child["status"]) == ("failed", 255)
    assert "negate" in child["logs"][0]["text"]
    assert_diagnosed(result, "build-error", r"\d+ \|\s+negate\.s32 %r", r"triton_kernel\.py:\d+")
