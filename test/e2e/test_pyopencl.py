"""Real pyopencl on PoCL: Debian's, which caches binaries, and the wheel, which brings its own renamed ICD loader."""

from functools import cache

import pytest
from harness import ROOT, problems, report, report_json, require, run, words_of
from harness.opencl import BAD_SOURCE, GOOD_SOURCE, RESULT, Pocl, only_error

FILL = ROOT / "test/programs/opencl/fill.py"
PYTHONS = {"debian": "/usr/bin/python3", "wheel": ROOT / ".deps/venv/bin/python"}


@cache
def has_pyopencl(python):
    return run(["sh", "-c", '"$0" -c "import pyopencl"', python]).returncode == 0


def python_named(name):
    require(has_pyopencl(PYTHONS[name]), f"pyopencl ({name})")
    return PYTHONS[name]


@pytest.fixture(params=PYTHONS)
def python(request):
    return python_named(request.param)


@pytest.fixture
def pocl(tmp_path):
    return Pocl(tmp_path)


def test_syntax_error(pocl, python):
    source = ("// na\u00efve\r\n" + BAD_SOURCE).encode()
    result = pocl.compare([python, FILL, pocl.file("bad.cl", source)])
    words = only_error(result.verdict(), "build-error")
    build_line = next(number for number, line in enumerate(FILL.read_text().splitlines(), 1) if ".decode()" in line)
    assert result.returncode == 1
    assert f"    4 | {BAD_SOURCE.splitlines()[2]}" in words
    assert f"fill.py:{build_line}" in words

    report("extract", "-o", pocl.scratch / "out", result.trace)
    # Where pyopencl caches binaries, it appends a random constant to what the driver gets.
    extracted = (pocl.scratch / "out/build-1/source.cl").read_bytes()
    assert extracted.split(b"\n\n__constant int pyopencl_defeat_cache_")[0] == source


def test_arrays(pocl, python):
    result = pocl.compare([python, ROOT / "test/programs/opencl/arrays.py"])
    verdict = result.verdict()
    assert (result.returncode, result.stdout) == (0, "1000000\n")
    assert problems(verdict) == []
    assert verdict["complete"]
    assert verdict["counts"]["launches"] >= 3


def test_the_wheel_uses_its_own_loader(pocl):
    result = pocl.trace([python_named("wheel"), FILL, pocl.file("good.cl", GOOD_SOURCE)])
    paths = [library["path"] for library in report_json("libs", result.trace)["libraries"]]
    assert any("pyopencl" in path and "/libOpenCL-" in path for path in paths)
    assert len(result.calls("--call", "clEnqueueNDRangeKernel", "--kernel", "fill")) == 1


class WarmCache:
    """Debian's pyopencl, after one good run."""

    def __init__(self, pocl):
        self.pocl = pocl
        self.command = [python_named("debian"), FILL, pocl.file("good.cl", GOOD_SOURCE)]
        self.first = pocl.trace(self.command)
        assert self.first.stdout == RESULT, self.first.stderr
        binaries = list(pocl.scratch.glob("cache/pyopencl/*/*/binary"))
        if not binaries:
            pytest.skip("this release of pyopencl leaves caching to PoCL")
        (self.binary,) = binaries

    def run_with(self, change):
        self.binary.write_bytes(change(self.binary.read_bytes()))
        return self.pocl.trace(self.command)

    def origin(self):
        return f"(pid {self.first.verdict()['processes'][0]['pid']}) (build 1"


@pytest.fixture
def warm(pocl):
    return WarmCache(pocl)


def test_healthy_cache(warm):
    result = warm.run_with(lambda binary: binary)
    assert result.verdict()["findings"] == []
    assert report_json("builds", result.trace)["builds"][0]["inputs"][0]["kind"] == "binary"


def test_cache_that_crashes_the_driver(warm):
    result = warm.run_with(lambda binary: binary[: len(binary) // 2])
    words = only_error(result.verdict(), "bad-cached-binary")
    assert result.returncode < 0
    assert "crashed in the driver on a cached binary that is cut short" in words
    assert "PYOPENCL_NO_CACHE=1" in words
    assert warm.origin() in only_error(report_json(warm.first.trace, result.trace), "bad-cached-binary")
    assert warm.pocl.trace(warm.command, PYOPENCL_NO_CACHE="1").stdout == RESULT


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        pytest.param(lambda binary: b"", "is empty", id="empty"),
        pytest.param(lambda binary: bytes(len(binary)), "is all zeros", id="zeros"),
        pytest.param(lambda binary: binary[:8] + b"x" * 8 + binary[16:], "has changed", id="altered"),
    ],
)
def test_rejected_cache_that_pyopencl_rebuilds(warm, change, fault):
    result = warm.run_with(change)
    (finding,) = report_json(warm.first.trace, result.trace)["findings"]
    assert result.stdout == RESULT
    assert (finding["id"], finding["severity"]) == ("bad-cached-binary", "note")
    assert fault in finding["title"]
    assert warm.origin() in words_of(finding)


def test_intact_binary_for_another_device(warm):
    result = warm.pocl.compare([*warm.command[:2], warm.binary], POCL_DEVICES="basic")
    assert result.returncode == 1
    assert "another device or driver" in only_error(result.verdict(), "bad-cached-binary")
    words = only_error(report_json(warm.first.trace, result.trace), "bad-cached-binary")
    assert "was made for another device or driver" in words
    assert warm.origin() in words


def test_a_missing_driver_is_not_to_be_had_from_pip(pocl, python):
    pocl.file("vendors/pocl.icd", "libvendor.so.3\n")
    result = pocl.trace([python, "-c", "import pyopencl; pyopencl.get_platforms()"])
    words = only_error(result.verdict(), "driver-load-failed")
    assert "install libvendor.so.3" in words
    assert "pip" not in words.splitlines()[-1]
