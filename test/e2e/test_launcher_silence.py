"""What cltrace says when no trace can tell the story."""

import os
import shutil

import pytest
from harness import BUILD, LAUNCHER, run
from harness.cuda import real_folder, scenario

PROGRAMS = BUILD / "test/programs/launcher"


@pytest.fixture
def launch(tmp_path):
    def launch(*words, status, **variables):
        (tmp_path / "work").mkdir(exist_ok=True)
        result = run([LAUNCHER, *words], variables, cwd=tmp_path / "work")
        assert (result.returncode, list((tmp_path / "work").iterdir())) == (status, []), result.stderr
        return result.stderr

    return launch


def script(folder, text, mode=0o755):
    path = folder / "script"
    path.write_text(text)
    path.chmod(mode)
    return path


def test_program_that_uses_no_gpu(launch):
    assert "nothing was recorded: no process used OpenCL, CUDA or HIP" in launch("false", status=1)
    assert launch("true", status=0, CLTRACE_QUIET="1") == ""


def test_command_that_cannot_be_run(launch, tmp_path):
    assert "no such command on PATH" in launch("no-such-command", status=127)
    assert "did you mean cltrace-report timeline?" in launch("timeline", status=127)
    assert "Permission denied" in launch(script(tmp_path, "#!/bin/sh\n", 0o644), status=126)
    assert "Windows line endings" in launch(script(tmp_path, "#!/bin/sh\r\n"), status=127)
    assert "its loader, /nowhere/ld-musl.so.1, does not exist" in launch(PROGRAMS / "musl", status=127)


def test_static_program(launch, tmp_path):
    assert "static is statically linked" in launch(PROGRAMS / "static", status=0)
    assert "static is statically linked" in launch(script(tmp_path, f"#!{PROGRAMS}/static\n"), status=0)


def test_setgid_program(launch, tmp_path):
    groups = [65534] if os.geteuid() == 0 else [group for group in os.getgroups() if group != os.getgid()]
    if not groups or os.statvfs(tmp_path).f_flag & os.ST_NOSUID:
        pytest.skip("needs root or a second group, and a temporary folder that honours setgid")
    program = shutil.copy("/bin/true", tmp_path)
    os.chown(program, -1, groups[0])
    os.chmod(program, 0o2710)
    assert "so the loader ignores LD_PRELOAD" in launch(program, status=0)


def test_missing_library_is_named_with_its_other_copies(launch, tmp_path):
    shutil.copy(PROGRAMS / "current/libanswer.so.1", tmp_path / "libanswer.so.2")
    said = launch(PROGRAMS / "dynamic", status=127, LD_LIBRARY_PATH=tmp_path)
    assert "error[program-not-started]" in said and "the loader could not find libanswer.so.1" in said
    assert f"{tmp_path}/libanswer.so.2 exists, under another name" in said


def test_missing_driver_library(launch):
    if real_folder():
        pytest.skip("needs a machine with no libcuda")
    said = launch(*scenario("device", route="linked"), status=127, LD_LIBRARY_PATH=None)
    assert "error[driver-library-not-found]" in said and "could not find libcuda.so.1" in said


@pytest.mark.parametrize(
    ("folder", "status", "words"),
    [("old", 1, "old/libanswer.so.1 lacks the version ANSWER_2"), ("hollow", 127, "undefined symbol: answer")],
)
def test_wrong_copy_of_a_library(launch, folder, status, words):
    said = launch(PROGRAMS / "dynamic", status=status, LD_LIBRARY_PATH=PROGRAMS / folder)
    assert said.count("error[program-not-started]") == 1 and words in said.partition("error[")[2]


def test_damaged_library(launch, tmp_path):
    (tmp_path / "libanswer.so.1").write_text("cut")
    said = launch(PROGRAMS / "dynamic", status=127, LD_LIBRARY_PATH=tmp_path)
    assert "did not start: a library is unusable" in said


def test_program_that_started_is_neither_blamed_on_the_loader_nor_run_twice(launch, tmp_path):
    said = launch("sh", "-c", f"echo ran >> {tmp_path}/log; exit 127", status=127)
    assert "error[" not in said and "status 127 means" in said
    assert (tmp_path / "log").read_text() == "ran\n"
