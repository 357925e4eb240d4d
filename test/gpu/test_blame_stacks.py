"""CLTRACE_BLAME=1 under the software that people really run."""

import re
import sys
from importlib.util import find_spec

import pytest
from harness import BUILD, ROOT, traced, traced_like_untraced
from harness.cuda import assert_healthy, made_by_nvcc

BLAME = {"CLTRACE_BLAME": "1"}
needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="needs torch")


def assert_unchanged(gpu, command):
    result = traced_like_untraced(command, gpu.scratch, BLAME)
    assert result.returncode == 0, result.stderr
    assert_healthy(result)


def test_launch_forms_and_graphs_are_unchanged(gpu):
    assert_unchanged(gpu, [made_by_nvcc(BUILD / "test/programs/stacks/features")])


@needs_torch
def test_pytorch_graph_is_unchanged(gpu):
    assert_unchanged(gpu, [sys.executable, ROOT / "test/programs/stacks/workloads.py", "cuda_graph"])


@needs_torch
def test_device_side_assert_names_the_indexing_kernel(gpu):
    result = traced([sys.executable, ROOT / "test/programs/blame/embedding.py"], gpu.scratch, BLAME)
    gpu.keep(result)
    assert "device-side assert" in result.stderr
    finding = result.first_finding()
    assert finding["id"] == "kernel-fault"
    [candidate] = finding["candidates"]
    assert re.search("indexSelect|gather", candidate["kernel"])
