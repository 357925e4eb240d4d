"""The files that a compiler reads are stored with its build, and those that could not be used are listed."""

import errno
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from harness import BUILD, ROOT, report, report_json, require, traced
from harness.opencl import RESULT, Pocl, only_error

TOOLKIT = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
HEADERS = {
    "lib/factor.h": b'#include "../other/three.inc"\r\n#define FACTOR THREE',
    "other/three.inc": b"#define THREE 3\n",
}
SOURCE = (
    '#include "factor.h"\nkernel void fill(global int *out) { out[get_global_id(0)] = FACTOR * get_global_id(0); }\n'
)
READERS = ["open", "open64", "openat", "openat64", "__open_2", "__open64_2", "__openat_2", "__openat64_2"]
READERS += ["fopen", "fopen64"]


@pytest.fixture
def pocl(tmp_path):
    pocl = Pocl(tmp_path)
    for name, contents in HEADERS.items():
        pocl.file(name, contents)
    return pocl


def files_of(result, index=0):
    build = report_json("builds", result.trace)["builds"][index]
    return {given["name"]: given for given in build["inputs"] if given["kind"] == "file"}


def replay_without_headers(pocl, result, **variables):
    for folder in ["lib", "other", "cache"]:
        shutil.rmtree(pocl.scratch / folder, ignore_errors=True)
    return report_json("replay", result.trace, env={**pocl.env, **variables})


def compile_with_nvrtc(pocl, source, *options, times=1):
    library = TOOLKIT / "lib64/libnvrtc.so"
    require(library.exists(), "NVRTC")
    script = ROOT / "test/programs/children/nvrtc_include.py"
    command = [sys.executable, script, library, times, pocl.file("kernel.cu", source), *options]
    result = traced(command, pocl.scratch, {"CUDA_CACHE_DISABLE": "1"}, cwd=pocl.scratch)
    assert result.stdout == "0\n" * times, result.stderr
    return result


@pytest.mark.parametrize("folder", ["lib", "{scratch}/lib"])
def test_opencl_replays_after_its_headers_are_deleted(pocl, folder):
    folder = folder.format(scratch=pocl.scratch)
    result = pocl.steps("options", f"-I {folder}", "source", pocl.file("fill.cl", SOURCE), "launch", "fill")
    assert result.stdout == RESULT
    assert list(files_of(result)) == [f"{folder}/factor.h", f"{folder}/../other/three.inc"]
    replayed = replay_without_headers(pocl, result)
    assert replayed["builds"][0]["replayed"] == "ok"
    assert [launch["result"] for launch in replayed["launches"]] == ["ran"]

    assert report("extract", "-o", pocl.scratch / "out", result.trace).returncode == 0
    extracted = {path.read_bytes() for path in (pocl.scratch / "out/build-1/files").rglob("*") if path.is_file()}
    assert extracted == set(HEADERS.values())


@pytest.mark.parametrize("folder", ["lib", "{scratch}/lib"])
def test_nvrtc_replays_after_its_headers_are_deleted(pocl, folder):
    source = '#include "factor.h"\n__global__ void fill(int *out) { *out = FACTOR; }\n'
    result = compile_with_nvrtc(pocl, source, "-I" + folder.format(scratch=pocl.scratch))
    assert [Path(name).name for name in files_of(result)] == ["factor.h", "three.inc"]
    replayed = replay_without_headers(pocl, result, LD_LIBRARY_PATH=TOOLKIT / "lib64")
    assert [build["replayed"] for build in replayed["builds"]] == ["ok"], replayed


def test_opencl_keeps_included_files_of_any_name(pocl):
    pocl.file("lib/factor.h", "#include <sub/terms.txt>\n")
    pocl.file("lib/sub/terms.txt", '#define FACTOR 3\n#\tinclude"table"')
    pocl.file("lib/table", "constant int table[] = {1, 2};\n")
    pocl.file("other/first.dat", "\n")
    source = pocl.file("fill.cl", '#include "first.dat"\n' + SOURCE)
    result = pocl.steps("options", "-I lib -I other", "source", source)
    assert list(files_of(result)) == ["other/first.dat", "lib/factor.h", "lib/sub/terms.txt", "lib/table"]
    assert replay_without_headers(pocl, result)["builds"][0]["replayed"] == "ok"


def test_nvrtc_keeps_included_files_of_any_name(pocl):
    pocl.file("other/prelude", "#define THREE 3\n")
    pocl.file("lib/values.dat", "1, THREE\n")
    source = '__device__ int values[] = {\n#include "values.dat"\n};\n'
    result = compile_with_nvrtc(pocl, source, "-Ilib", "--pre-include=other/prelude")
    assert [Path(name).name for name in files_of(result)] == ["prelude", "values.dat"]
    replayed = replay_without_headers(pocl, result, LD_LIBRARY_PATH=TOOLKIT / "lib64")
    assert [build["replayed"] for build in replayed["builds"]] == ["ok"], replayed


def test_toolkit_headers_are_stored_once(pocl):
    source = "#include <cuda_fp16.h>\n#include <cuda/std/type_traits>\n"
    options = [f"-I{TOOLKIT}/include", f"-I{TOOLKIT}/include/cccl"]
    once, thrice = (compile_with_nvrtc(pocl, source, *options, times=times) for times in (1, 3))
    assert files_of(thrice, 2) == files_of(once)
    assert {"cuda_fp16.h", "type_traits"} <= {Path(name).name for name in files_of(once)}
    assert thrice.trace.stat().st_size < 1.2 * once.trace.stat().st_size


def test_an_error_in_a_header_shows_the_header_s_line(pocl):
    pocl.file("lib/factor.h", "\nconstant int FACTOR = undeclared;\n")
    result = pocl.steps("options", "-I lib", "source", pocl.file("fill.cl", SOURCE))
    assert re.search(r"lib/factor\.h:2.*2 \| constant int FACTOR", only_error(result.verdict(), "build-error"), re.S)


def test_a_header_past_the_budget_is_named_but_not_stored(pocl):
    pocl.file("other/three.inc", "#define THREE 3\n" + "\n" * 400_000)
    result = pocl.steps("options", "-I lib", "source", pocl.file("fill.cl", SOURCE), CLTRACE_MAX_SIZE="1M")
    assert [given["stored"] for given in files_of(result).values()] == [True, False]


def test_every_wrapper_gives_the_same_results_and_reports(pocl):
    for name in [*(f"{reader}.h" for reader in READERS), "secret.txt"]:
        pocl.file(name, name)
    result = pocl.compare([BUILD / "test/programs/children/file_user"])
    assert result.returncode == 0
    assert "cancelled: 1\n" in result.stdout
    assert [Path(name).stem for name in files_of(result)] == READERS

    failures = report_json("libs", result.trace)["file_failures"]
    own = [failure for failure in failures if re.search("absent|secret.txt", failure["path"])]
    assert {failure["during"] for failure in own} == {"clBuildProgram"}
    assert [(re.sub("(file|folder).{6}$", r"\1", each["path"]), each["operation"], each["errno"]) for each in own] == [
        ("absent/open", "open", errno.ENOENT),
        ("absent/creat", "create", errno.ENOENT),
        ("secret.txt/fopen", "create", errno.ENOTDIR),
        ("absent/file", "create", errno.ENOENT),
        ("absent/folder", "mkdir", errno.ENOENT),
        ("absent/mkdir", "mkdir", errno.ENOENT),
        ("absent/opendir", "open", errno.ENOENT),
        (f"{pocl.scratch}/secret.txt", "map", errno.EACCES),
        ("absent/handler", "open", errno.ENOENT),
    ]
