"""Programs built on the CUDA runtime, which needs the driver's private tables and so cannot run on the fake."""

import sys
from importlib.util import find_spec

import pytest
from harness import ROOT
from harness.cuda import PROGRAMS, assert_diagnosed, assert_healthy, made_by_nvcc


def nvcc_program(target):
    return made_by_nvcc(PROGRAMS / f"runtime-{target}")


def test_nvcc_healthy(gpu):
    result = gpu.trace([nvcc_program(gpu.fitting_target)], gpu.last_value())
    assert_healthy(result)
    launches = [(launch["kernel"], launch["result"]) for launch in gpu.replay(result)["launches"]]
    assert launches == [("scale", "ran")]


def test_nvcc_wrong_architecture(gpu):
    result = gpu.trace([nvcc_program(gpu.wrong_target)], "cudaGetLastError: 209\n", 1)
    assert_diagnosed(result, "gpu-arch-unsupported", gpu.wrong_target, gpu.target)


def test_nvcc_no_jit_compiler(gpu):
    result = gpu.trace([nvcc_program("compute_75")], "cudaGetLastError: 221\n", 1, without="libnvidia-ptxjitcompiler*")
    assert_diagnosed(result, "driver-companion-missing", r"libnvidia-ptxjitcompiler\.so\.1")


def test_nvcc_host_pointer(gpu):
    if gpu.device["pageable_access"]:
        pytest.skip("this GPU can reach all host memory")
    result = gpu.trace([nvcc_program("compute_75"), "host-memory"], "cudaDeviceSynchronize: 700\n", 1)
    assert_diagnosed(result, "host-pointer-as-device", "scale")


def test_pytorch_training_step(gpu):
    if not find_spec("torch"):
        pytest.skip("needs PyTorch")
    result = gpu.trace([sys.executable, ROOT / "test/programs/cuda/train.py"], "the loss fell\n")
    assert_healthy(result)
    assert result.verdict()["counts"]["launches"] >= 20
