"""A compiler that runs as a child process is a build in its parent's trace."""

import re
import shutil
import sys

import pytest
from harness import BUILD, ROOT, problems, report, report_json, require, traced, traced_like_untraced, words_of
from harness.cuda import PTX, assert_diagnosed
from harness.opencl import GOOD_SOURCE, Pocl

START = ROOT / "test/programs/children/start.py"
STARTER = BUILD / "test/programs/children/starter"
BAD_PTX = PTX.read_text().replace("ret;", "retire;")
WAYS = ["vfork-file", "vfork-pipe", "fork-file", "fork-pipe", "spawn-file", "spawn-pipe", "unread-pipe"]
WAYS += ["wait", "wait3", "wait4", "waitid", "system", "shell"]


@pytest.fixture
def ptxas(tmp_path):
    """The command that assembles a good file, which a test may spoil."""
    require(shutil.which("ptxas"), "ptxas")
    shutil.copy(PTX, tmp_path / "my kernel.ptx")
    return [shutil.which("ptxas"), "-arch=sm_80", "my kernel.ptx", "-o", "kernel.cubin"]


@pytest.fixture
def failing_ptxas(ptxas, tmp_path):
    (tmp_path / "my kernel.ptx").write_text(BAD_PTX)
    return ptxas


def start(tmp_path, way, command, **variables):
    return traced_like_untraced([sys.executable, START, way, *command], tmp_path, variables, cwd=tmp_path)


def start_from_c(tmp_path, way, command):
    return traced_like_untraced([STARTER, way, *command], tmp_path, Pocl(tmp_path).env, cwd=tmp_path)


def builds_of(result):
    return report_json("builds", result.trace)["builds"]


def stand_in(tmp_path, script, name="ptxas", mode=0o755):
    path = tmp_path / "bin" / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(mode)
    return path


@pytest.mark.parametrize("way", WAYS)
def test_a_failure_is_shown_with_its_source_line_however_it_was_run(tmp_path, failing_ptxas, way):
    result = start(tmp_path, way, failing_ptxas)
    [build] = builds_of(result)
    assert (build["kind"], build["call"], build["outcome"], build["status"]) == ("child", "ptxas", "failed", 255)
    assert build["options"] == failing_ptxas
    assert re.fullmatch(
        r"ptxas my kernel.ptx, line \d+;.*retire.*aborted due to errors\n", build["logs"][0]["text"], re.S
    )
    assert_diagnosed(result, "build-error", r"\d+ \|.* retire;", r"start\.py:\d+")


def test_source_and_output_outlast_their_files(tmp_path, ptxas):
    result = start(tmp_path, "vfork-file", ptxas)
    assert result.verdict()["findings"] == []
    cubin = (tmp_path / "kernel.cubin").read_bytes()
    (tmp_path / "kernel.cubin").unlink()
    (tmp_path / "my kernel.ptx").unlink()
    assert report("extract", "-o", tmp_path / "out", result.trace).returncode == 0
    assert (tmp_path / "out/build-1/output.cubin").read_bytes() == cubin
    assert next((tmp_path / "out/build-1").glob("*.ptx")).read_bytes() == PTX.read_bytes()


def test_nvcc_is_one_build_and_its_own_children_leave_nothing(tmp_path):
    require(shutil.which("nvcc"), "nvcc")
    (tmp_path / "kernel.cu").write_text("__global__ void fill(int *out)\n{\n    *out = missing;\n}\n")
    result = start(tmp_path, "vfork-pipe", ["nvcc", "--cubin", "kernel.cu"])
    assert [build["call"] for build in builds_of(result)] == ["nvcc"]
    assert_diagnosed(result, "build-error", r"kernel\.cu:3", r"\*out = missing;")


def test_a_failure_that_the_program_gets_past_is_only_a_note(tmp_path, failing_ptxas):
    verdict = start(tmp_path, "vfork-file", failing_ptxas, CARRY_ON="1").verdict()
    assert verdict["counts"]["failed_builds"] == 1
    assert problems(verdict) == []


@pytest.mark.parametrize("way", ["vfork-file", "fork-file", "wait"])
@pytest.mark.parametrize(("mode", "reason"), [(None, "No such file or directory"), (0o644, "Permission denied")])
def test_a_failure_to_start_is_one_build_for_the_whole_search(tmp_path, way, mode, reason):
    if mode:
        stand_in(tmp_path, "exit 0", mode=mode)
    result = start(tmp_path, way, ["ptxas", "kernel.ptx"], PATH=f"/absent:{tmp_path}/bin:/absent/too")
    assert [build["outcome"] for build in builds_of(result)] == ["failed"]
    assert f"ptxas could not be started: {reason}" in words_of(result.first_finding())


def test_a_command_that_the_shell_cannot_find_did_not_start(tmp_path):
    words = words_of(start(tmp_path, "system", ["ptxas", "kernel.ptx"], PATH="/absent").first_finding())
    assert "ptxas could not be started: No such file or directory" in words
    assert re.search("log: .*ptxas: .*not found", words)


def test_a_search_that_ends_well_is_no_failure(tmp_path):
    stand_in(tmp_path, "exit 0")
    result = start(tmp_path, "vfork-file", ["ptxas", "kernel.ptx"], PATH=f"/absent:{tmp_path}/bin")
    assert [(build["status"], build["options"]) for build in builds_of(result)] == [(0, ["ptxas", "kernel.ptx"])]


@pytest.mark.parametrize("way", ["vfork-file", "waitid"])
def test_a_signal_is_reported_as_a_shell_would(tmp_path, way):
    result = start(tmp_path, way, [stand_in(tmp_path, "kill -9 $$"), "kernel.ptx"])
    assert [build["status"] for build in builds_of(result)] == [128 + 9]


def test_children_of_several_threads_keep_their_own_results(tmp_path):
    builds = builds_of(start(tmp_path, "threads", [stand_in(tmp_path, 'echo "$1" >&2; exit "$1"')]))
    seen = sorted((build["status"], build["options"][1], build["logs"][0]["text"]) for build in builds)
    assert seen == [(number, f"{number}", f"{number}\n") for number in range(100)]


def test_a_child_that_outlives_its_parent_is_unfinished(tmp_path):
    result = start(tmp_path, "wait", [stand_in(tmp_path, "kill -9 $PPID"), "kernel.ptx"])
    assert [build["outcome"] for build in builds_of(result)] == ["unfinished"]


@pytest.mark.parametrize(
    ("name", "arguments", "is_build"),
    [
        ("ptxas", ["--version"], False),
        ("nvcc", ["-V"], False),
        ("ptxas-blackwell", ["kernel.ptx"], True),
        ("x86_64-linux-gnu-gcc-12", ["-shared", "launcher.c", "-I/opt/nvptx/include"], False),
        ("clang-15", ["-target", "amdgcn-amd-amdhsa", "kernel.c"], True),
        ("ld.lld", ["-shared", "kernel.o", "-o", "kernel.hsaco"], True),
        ("cat", ["kernel.ptx"], False),
    ],
)
def test_only_work_on_device_code_counts(tmp_path, name, arguments, is_build):
    result = start(tmp_path, "vfork-file", [stand_in(tmp_path, "exit 0", name), *arguments])
    assert [build["call"] for build in builds_of(result)] == [name] * is_build


def test_a_driver_s_linker_is_recorded(tmp_path):
    pocl = Pocl(tmp_path)
    result = pocl.steps("source", pocl.file("fill.cl", GOOD_SOURCE), "launch", "fill")
    children = [build for build in builds_of(result) if build["kind"] == "child"]
    assert children
    assert all("ld" in build["call"] and build["status"] == 0 for build in children), children
    assert result.verdict()["findings"] == []


@pytest.mark.parametrize("runner", ["sh", "make", "python"])
def test_a_build_script_leaves_no_trace(tmp_path, ptxas, runner):
    (tmp_path / "plain.c").write_text("int plain;\n")
    line = f"cc -c plain.c && {ptxas[0]} -arch=sm_80 {PTX} -o kernel.cubin"
    (tmp_path / "Makefile").write_text(f"all:\n\t{line}\n")
    script = f"import subprocess; subprocess.run({ptxas}, check=True)"
    command = {"sh": ["sh", "-c", line], "make": ["make"], "python": [sys.executable, "-c", script]}[runner]
    result = traced(command, tmp_path, cwd=tmp_path)
    assert (result.returncode, result.traces) == (0, [])
    assert (tmp_path / "kernel.cubin").exists()


@pytest.mark.parametrize("way", ["small-stack", "handler", "popen"])
def test_other_ways_to_wait(tmp_path, failing_ptxas, way):
    line = "ptxas -arch=sm_80 my\\ kernel.ptx 2>>log"
    [build] = builds_of(start_from_c(tmp_path, way, [line] if way == "popen" else failing_ptxas))
    assert (build["status"], build["inputs"][0]["size"]) == (255, len(BAD_PTX))
    if way == "popen":
        assert build["logs"][0]["text"].count("aborted due to errors") == 1


def test_a_pipeline_is_not_taken_for_its_first_command(tmp_path, failing_ptxas):
    assert builds_of(start_from_c(tmp_path, "popen", ["ptxas 'my kernel.ptx' 2>&1 | true"])) == []


def test_children_that_nobody_waits_for_do_not_use_up_the_notes(tmp_path):
    result = start_from_c(tmp_path, "after-ignored", [stand_in(tmp_path, "exit 3"), "kernel.ptx"])
    assert [build["status"] for build in builds_of(result) if build["outcome"] == "failed"] == [3]


def test_wild_pointers_fail_as_they_do_untraced(tmp_path, ptxas):
    assert start_from_c(tmp_path, "wild", ptxas).stdout == f"14\n14\nstatus {14 << 8}\n"
