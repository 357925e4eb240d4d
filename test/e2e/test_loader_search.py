"""dlopen finds under the shim what it finds without it, and the trace says what that was."""

import os
import platform
import shutil

import pytest
from harness import EMULATOR, report_json, require, run, unless_sanitized
from programs.loader.script import (
    FIRST,
    IN_FIRST,
    LAZY,
    LOADER,
    NOLOAD,
    PRIVATE,
    calling,
    entering,
    library,
    opening,
    run_script,
)

NAME = PRIVATE.name


def check_finds(tmp_path, program, before, name, expected, env=None):
    script = run_script(tmp_path, program, *before, *opening(name), "error", *calling(FIRST), env=env)
    assert script.lines[-5].startswith("opened ") and script.lines[-4] == "error none"
    assert os.path.samefile(script.lines[-5].removeprefix("opened "), expected)
    assert os.path.samefile(script.load_of(name)["path"], expected)


def check_misses(tmp_path, program, before, name, missing):
    script = run_script(tmp_path, program, *before, *opening(name), "error", *calling(FIRST))
    error = script.load_of(name)["error"]
    assert error.startswith(f"{missing}: cannot open shared object file")
    assert script.lines[-5:-3] == ["opened nothing", f"error {error}"]


CALLERS = {
    "program with RUNPATH": ("runpath", []),
    "program with RPATH": ("rpath", []),
    "library with RUNPATH": ("plain", entering("runpath")),
    "library with RPATH": ("plain", entering("rpath")),
    "library under the program's RPATH": ("rpath", entering("plain")),
    "library under its parent's RPATH": ("plain", [*opening(library("parent")), *entering("plain")]),
}


@pytest.mark.parametrize("caller", CALLERS)
def test_bare_name_is_found_on_the_callers_path(tmp_path, caller):
    check_finds(tmp_path, *CALLERS[caller], NAME, PRIVATE)


def test_runpath_is_not_inherited(tmp_path):
    check_misses(tmp_path, "runpath", entering("plain"), NAME, NAME)


@unless_sanitized("the sanitizer brings libm in")
def test_nodefaultlib_hides_the_system_folders(tmp_path):
    assert run_script(tmp_path, "plain", *entering("plain"), *opening("libm.so.6")).lines[-1].endswith("/libm.so.6")
    check_misses(tmp_path, "plain", entering("nodefaultlib"), "libm.so.6", "libm.so.6")


@pytest.mark.parametrize("before", [[], entering("plain")], ids=["program", "library"])
def test_origin_is_the_callers_folder(tmp_path, before):
    check_finds(tmp_path, "plain", before, f"$ORIGIN/private/{NAME}", PRIVATE)


def copy_private_to(folder):
    folder.mkdir(parents=True)
    return shutil.copy(PRIVATE, folder)


both_routes = pytest.mark.parametrize("program", ["plain", "runpath"], ids=["called", "jumped to"])


@both_routes
def test_hwcaps_folder_wins(tmp_path, program):
    offered = run(["/lib64/ld-linux-x86-64.so.2", "--help"]).stdout if platform.machine() == "x86_64" else ""
    if EMULATOR or "x86-64-v2 (supported, searched)" not in offered:
        pytest.skip("this loader searches no glibc-hwcaps folder for this processor")
    copy_private_to(tmp_path / "lib")
    tuned = copy_private_to(tmp_path / "lib/glibc-hwcaps/x86-64-v2")
    check_finds(tmp_path, program, [], NAME, tuned, {"LD_LIBRARY_PATH": tmp_path / "lib"})


@both_routes
def test_file_of_another_architecture_is_passed_over(tmp_path, program):
    with open(copy_private_to(tmp_path / "foreign"), "r+b") as foreign:
        foreign.seek(18)  # e_machine
        foreign.write(b"\x15\x00")
    native = copy_private_to(tmp_path / "native")
    check_finds(tmp_path, program, [], NAME, native, {"LD_LIBRARY_PATH": f"{tmp_path}/foreign:{tmp_path}/native"})


@both_routes
def test_soname_already_loaded_wins(tmp_path, program):
    renamed = shutil.copy(PRIVATE, tmp_path / "renamed.so")
    check_finds(tmp_path, program, opening(renamed), NAME, renamed)


def test_generated_code_searches_as_the_program_does(tmp_path):
    script = run_script(tmp_path, "runpath", *entering("plain"), "open-generated", NAME, *calling(FIRST))
    assert script.lines[1] == f"opened {PRIVATE}"
    assert os.path.samefile(script.load_of(NAME)["path"], PRIVATE)


@both_routes
def test_missing_library(tmp_path, program):
    check_misses(tmp_path, program, [], "libabsent.so", "libabsent.so")


@pytest.mark.parametrize("name", [LOADER / "private/libdependent.so", "libdependent.so"], ids=["path", "bare"])
def test_missing_dependency(tmp_path, name):
    check_misses(tmp_path, "runpath", [], name, NAME)


def test_failure_is_not_mistaken_for_a_loaded_library_of_the_same_name(tmp_path):
    name = f"$ORIGIN/nowhere/{NAME}"
    script = run_script(tmp_path, "plain", *opening(PRIVATE), *opening(name), *calling(FIRST))
    assert script.lines[1] == "opened nothing"
    assert "No such file" in script.load_of(name)["error"]


@both_routes
def test_noload_loads_nothing(tmp_path, program):
    words = [*opening(NAME, LAZY | NOLOAD), "mappings", NAME]
    script = run_script(tmp_path, program, *words, env={"LD_LIBRARY_PATH": PRIVATE.parent})
    assert script.lines == ["opened nothing", "mappings"]


def test_null_name_is_the_program(tmp_path):
    script = run_script(tmp_path, "lazy", *calling("NULL"))
    assert script.lines == ["opened ", "found", IN_FIRST]
    assert script.calls_seen() == 1


def test_very_long_name(tmp_path):
    script = run_script(tmp_path, "runpath", *opening("$ORIGIN/" + "./" * 1500 + f"private/{NAME}"), "error")
    assert script.lines[0].endswith(NAME) and script.lines[1] == "error none"


def test_libraries_are_listed_with_soname_and_build_id(tmp_path):
    require(shutil.which("readelf"), "readelf")
    script = run_script(tmp_path, "lazy", "import", *opening(PRIVATE))
    listed = {entry.get("soname"): entry for entry in report_json("libs", script.run.folder)["libraries"]}
    for path in FIRST, PRIVATE:
        assert os.path.samefile(listed[path.name]["path"], path)
        assert f"Build ID: {listed[path.name]['build_id']}\n" in run(["readelf", "-n", path]).stdout
