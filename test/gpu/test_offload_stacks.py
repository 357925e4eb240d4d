"""Python packages that bring their own copies of libgomp, and use them for threads alone."""

import importlib.util
import re
import sys

import pytest
from harness import report

PROGRAM = """
import numpy, sklearn.cluster, torch
sklearn.cluster.KMeans(2, n_init=1).fit(numpy.arange(64.0).reshape(32, 2))
print(int(torch.ones(1 << 20).sum() + torch.ones(8, device="cuda").sum().cpu()))
"""


def test_copies_that_never_offload_are_not_reported(gpu):
    if not all(importlib.util.find_spec(name) for name in ["torch", "sklearn"]):
        pytest.skip("needs PyTorch and scikit-learn")
    result = gpu.trace([sys.executable, "-c", PROGRAM], f"{(1 << 20) + 8}\n")
    assert len(set(re.findall(r"/libgomp[-.\w]*", report("libs", result.trace).stdout))) > 1
    assert not {"duplicate-runtime", "offload-fell-back"} & {finding["id"] for finding in result.verdict()["findings"]}
