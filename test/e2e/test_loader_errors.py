"""dlerror() and errno read the same under the shim, which has to read the error itself."""

import errno
import os

import pytest
from programs.loader.script import (
    FIRST,
    GLOBAL,
    IN_FIRST,
    LOADER,
    NOW,
    PRIVATE,
    calling,
    entering,
    library,
    opening,
    run_script,
)

ABSENT = "error libabsent.so: cannot open shared object file: No such file or directory"
UNTOUCHED = f"errno {errno.EDOM}"
both_routes = pytest.mark.parametrize("program", ["plain", "runpath"], ids=["called", "jumped to"])


@both_routes
def test_error_is_read_once(tmp_path, program):
    assert run_script(tmp_path, program, *opening("libabsent.so"), "error", "error").results == [ABSENT, "error none"]


@both_routes
@pytest.mark.parametrize(
    "next_call",
    [
        opening(PRIVATE),
        ["find", "default", "puts"],
        ["use", 0, "find", "handle", "cuInit"],
        ["use", 0, "close"],
        ["use", 0, "namespace"],
        ["open-apart", PRIVATE],
    ],
    ids=["dlopen", "dlsym", "wrapped dlsym", "dlclose", "dlinfo", "dlmopen"],
)
def test_unread_error_ends_with_the_next_call(tmp_path, program, next_call):
    script = run_script(tmp_path, program, *opening(FIRST), *opening("libabsent.so"), *next_call, "error")
    assert script.lines[1] == "opened nothing" and script.lines[-1] == "error none"


@both_routes
def test_newer_error_replaces_an_unread_one(tmp_path, program):
    script = run_script(tmp_path, program, *opening("libabsent.so"), "find", "default", "absent", "error", "error")
    assert script.results[1:] == [f"error {LOADER / program}: undefined symbol: absent", "error none"]


@both_routes
def test_error_that_is_never_read_is_recorded(tmp_path, program):
    script = run_script(tmp_path, program, *calling(FIRST), *opening("libabsent.so"))
    assert f"error {script.load_of('libabsent.so')['error']}" == ABSENT


# Binding this agent's import makes the shim call the loader itself.
BOUND_WITH_HELP = [*opening(FIRST, NOW | GLOBAL), *entering("underlinked")]


@pytest.mark.parametrize("agent", [entering("lazy"), BOUND_WITH_HELP], ids=["jumped to", "called"])
def test_error_outlasts_an_api_call(tmp_path, agent):
    script = run_script(tmp_path, "plain", *agent, *opening("libabsent.so"), "import", "error")
    assert script.results == [IN_FIRST, ABSENT]
    assert script.calls_seen() == 1


def test_error_text_stays_valid_across_an_api_call(tmp_path):
    words = [*BOUND_WITH_HELP, "find", "default", "absent", "error", "import", "error-again"]
    script = run_script(tmp_path, "plain", *words, env={"MALLOC_PERTURB_": 85})
    assert script.results[1] == script.results[3] == f"error {library('underlinked')}: undefined symbol: absent"


@both_routes
def test_errno(tmp_path, program):
    words = [*opening(FIRST), "errno", "find", "handle", "cuInit", "errno", "error", "errno", "close", "errno"]
    script = run_script(tmp_path, program, *words, *opening("libabsent.so"), "errno", "error", "errno")
    numbers = [line for line in script.lines if line.startswith("errno")]
    assert numbers[:4] == [UNTOUCHED] * 4
    # Newer versions of glibc set errno when the error is read.
    assert numbers[5] in (f"errno {errno.ENOENT}", UNTOUCHED)


@pytest.mark.parametrize("scope", ["default", "next", "handle"])
def test_failed_lookup_of_an_api_name_names_the_right_object(tmp_path, scope):
    script = run_script(tmp_path, "plain", *entering("plain"), *opening(PRIVATE), "find", scope, "cuInit", "error")
    blamed = PRIVATE if scope == "handle" else library("plain")
    assert script.results == ["not found", f"error {blamed}: undefined symbol: cuInit"]


def construct(tmp_path, name, on_load, *words):
    return run_script(tmp_path, "runpath", *opening(name), *words, env={"ON_LOAD": on_load})


both_names = pytest.mark.parametrize("name", [library("constructor"), "libconstructor.so"], ids=["called", "jumped to"])


@both_names
def test_constructor_opens_a_library(tmp_path, name):
    script = construct(tmp_path, name, f"open {PRIVATE.name} {NOW} open libabsent.so {NOW} import", "error")
    assert script.lines[:4] == [f"opened {PRIVATE}", "opened nothing", IN_FIRST, f"opened {library('constructor')}"]
    assert os.path.samefile(script.load_of(name)["path"], library("constructor"))
    assert os.path.samefile(script.load_of(PRIVATE.name)["path"], PRIVATE)
    assert f"error {script.load_of('libabsent.so')['error']}" == ABSENT


@both_names
@pytest.mark.parametrize("command", ["import", "import-in-thread"])
def test_constructor_calls_the_api(tmp_path, name, command):
    script = construct(tmp_path, name, command)
    assert script.results == [IN_FIRST]
    assert script.calls_seen() == 1


def test_constructor_of_a_linked_library_calls_the_api(tmp_path):
    script = run_script(tmp_path, "constructed", env={"ON_LOAD": f"import open {PRIVATE.name} {NOW}"})
    assert script.lines == [IN_FIRST, f"opened {PRIVATE}"]
    assert script.calls_seen() == 1


@both_names
def test_constructor_takes_a_backtrace(tmp_path, name):
    assert construct(tmp_path, name, "backtrace").results == ["backtrace reaches main"]


@both_names
def test_constructor_leaves_a_failed_lookup(tmp_path, name):
    script = construct(tmp_path, name, "find default absent", "error", *calling(FIRST))
    assert script.lines[:2] == ["not found", f"opened {library('constructor')}"]
    assert os.path.samefile(script.load_of(name)["path"], library("constructor"))


@pytest.mark.parametrize("name", [library("throwing"), "libthrowing.so"], ids=["called", "jumped to"])
def test_constructor_throws(tmp_path, name):
    script = run_script(tmp_path, "catching", name, FIRST)
    assert script.lines == ["caught from a constructor", IN_FIRST]
    assert script.calls_seen() == 1
