"""Programs made from stored binaries, on PoCL."""

import pytest
from harness import problems, report_json
from harness.opencl import GOOD_SOURCE, RESULT, STEPS, Pocl, only_error, pocl_release


@pytest.fixture
def pocl(tmp_path):
    return Pocl(tmp_path)


@pytest.fixture
def first_run(pocl):
    """The trace of a run that saved kernel.bin."""
    return pocl.trace([STEPS, "source", pocl.file("good.cl", GOOD_SOURCE), "save", "kernel.bin"])


def damage(pocl, change):
    return pocl.file("kernel.bin", change((pocl.scratch / "kernel.bin").read_bytes()))


@pytest.mark.usefixtures("first_run")
def test_intact(pocl):
    result = pocl.steps("binary", "kernel.bin", "launch", "fill")
    assert result.stdout == RESULT
    assert result.verdict()["findings"] == []


@pytest.mark.usefixtures("first_run")
@pytest.mark.parametrize(
    ("change", "fault"),
    [
        pytest.param(lambda binary: b"", "is empty", id="empty"),
        pytest.param(lambda binary: bytes(len(binary)), "is all zeros", id="zeros"),
        pytest.param(lambda binary: b"garbage" * 100, "is damaged", id="garbage"),
        pytest.param(lambda binary: binary[:-10], "is cut short", id="cut"),
    ],
)
def test_damaged(pocl, change, fault):
    result = pocl.trace([STEPS, "binary", damage(pocl, change), "launch", "fill", "exit", 1])
    words = only_error(result.verdict(), "bad-cached-binary")
    assert fault in words
    assert "from a binary, not from source" in words


def test_cut_binary_is_traced_to_its_build(pocl, first_run):
    size = (pocl.scratch / "kernel.bin").stat().st_size
    result = pocl.trace([STEPS, "binary", damage(pocl, lambda binary: binary[:1000]), "exit", 1])
    words = only_error(report_json(first_run.trace, result.trace), "bad-cached-binary")
    assert f"made by steps (pid {first_run.verdict()['processes'][0]['pid']}) (build 1" in words
    assert f"gave {size} bytes, and 1000 came back" in words


def test_another_device(pocl, first_run):
    if pocl_release() >= 6:
        pytest.skip("this release of PoCL runs one binary on both of its CPU devices")
    result = pocl.steps("binary", "kernel.bin", "exit", 1, POCL_DEVICES="basic")
    assert "probably for another device or driver" in only_error(result.verdict(), "bad-cached-binary")
    words = only_error(report_json(result.trace, first_run.trace), "bad-cached-binary")
    assert "was made for another device or driver" in words
    for run in (first_run, result):
        assert run.verdict()["processes"][0]["devices"][0]["name"] in words


@pytest.mark.parametrize("status", [0, 1])
def test_rejected_then_rebuilt(pocl, status):
    binary, source = pocl.file("kernel.bin", b"stale" * 20), pocl.file("good.cl", GOOD_SOURCE)
    verdict = pocl.steps("binary", binary, "source", source, "launch", "fill", "exit", status).verdict()
    assert problems(verdict) == []
    assert [finding["id"] for finding in verdict["findings"]] == ["bad-cached-binary"]
