"""Beside other tools that hook the driver, both they and the shim see what they would alone."""

import shutil
import sys
from importlib.util import find_spec

import pytest
from harness import BUILD, ROOT, SHIM, run, traced
from harness.cuda import assert_healthy, made_by_nvcc

FEATURES = BUILD / "test/programs/stacks/features"


def test_beside_torch_profiler(gpu):
    if not find_spec("torch"):
        pytest.skip("needs torch")
    command = [sys.executable, ROOT / "test/programs/stacks/profiled.py"]
    plain, result = run(command), traced(command, gpu.scratch)
    assert (result.returncode, result.stdout) == (0, plain.stdout), result.stderr
    assert_healthy(result)
    assert result.verdict()["counts"]["launches"] == int(plain.stdout.split()[0]) > 0


@pytest.mark.parametrize("tool", ["memcheck", "racecheck"])
@pytest.mark.parametrize("preloaded", ["in the program", "in the sanitizer too"])
def test_under_compute_sanitizer(gpu, tool, preloaded):
    if not shutil.which("compute-sanitizer"):
        pytest.skip("needs compute-sanitizer")
    sanitizer, program = ["compute-sanitizer", "--tool", tool], made_by_nvcc(FEATURES)
    plain = run([*sanitizer, program])
    if preloaded == "in the program":
        result = traced([*sanitizer, "--preload-library", SHIM, program], gpu.scratch, {"LD_PRELOAD": None})
    else:
        result = traced([*sanitizer, program], gpu.scratch)
    assert "1076\n" in plain.stdout, plain.stdout
    assert (result.returncode, result.stdout) == (plain.returncode, plain.stdout), result.stderr
    assert_healthy(result)
    assert result.verdict()["counts"]["launches"] == traced([program], gpu.scratch).verdict()["counts"]["launches"]
