"""The software that people really run: same results, a clean verdict, and as many kernels as CUPTI counts."""

import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from harness import BUILD, ROOT, report_json, run, traced
from harness.cuda import assert_healthy, made_by_nvcc

STACKS = ROOT / "test/programs/stacks"
NEEDS = {
    "resnet": "torchvision",
    "torch_compile": "triton",
    "cuda_graph": "torch",
    "triton_kernel": "triton",
    "jax_job": "jax",
    "cupy_job": "cupy",
}


def cupti_client(folder):
    toolkit = Path(os.path.realpath(shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc")).parents[1]
    library = next(toolkit.rglob("libcupti.so"), None)
    if not library:
        pytest.skip("needs the CUDA toolkit's CUPTI")
    includes = [f"-I{next(toolkit.rglob(header)).parent}" for header in ("cupti.h", "cuda.h")]
    client = folder / "libcount_kernels.so"
    built = run(
        [
            "cc",
            "-shared",
            "-fPIC",
            *includes,
            STACKS / "count_kernels.c",
            library,
            f"-Wl,-rpath,{library.parent}",
            "-o",
            client,
        ]
    )
    assert built.returncode == 0, built.stderr
    return client


def cold_caches(folder):
    return {name: folder / name for name in ("TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "CUPY_CACHE_DIR")}


def compare_with_cupti(gpu, command):
    """Runs a command under CUPTI and then under the shim, and gives the traced run."""
    counts = gpu.scratch / "counts"
    counting = {"CUDA_INJECTION64_PATH": cupti_client(gpu.scratch), "KERNEL_COUNT": counts}
    plain = run(command, {**counting, **cold_caches(gpu.scratch / "plain")})
    assert plain.returncode == 0, plain.stdout + plain.stderr
    result = traced(command, gpu.scratch, cold_caches(gpu.scratch / "traced"))
    gpu.keep(result)
    assert (result.returncode, result.stdout) == (0, plain.stdout), result.stderr
    assert_healthy(result)
    assert result.verdict()["counts"]["launches"] == sum(map(int, counts.read_text().split())) > 0
    return result


@pytest.mark.parametrize("workload", NEEDS)
def test_stack(gpu, workload):
    if not find_spec(NEEDS[workload]):
        pytest.skip(f"needs {NEEDS[workload]}")
    compare_with_cupti(gpu, [sys.executable, STACKS / "workloads.py", workload])


def test_launch_forms_graphs_and_memory_kinds(gpu):
    result = compare_with_cupti(gpu, [made_by_nvcc(BUILD / "test/programs/stacks/features")])
    assert result.stdout == "1076\n"
    graphs = [call["arguments"]["kernels"] for call in result.calls("--call", "cuGraphLaunch*")]
    assert graphs == [*["[twice, add]"] * 3, "[add]", "[twice]", "[]"]
    assert len(result.calls("--call", "cuGraphLaunch*", "--kernel", "twice")) == 4
    memory = str(report_json("memory", result.folder))
    assert all(kind in memory for kind in ("device", "managed", "pinned", "registered"))
