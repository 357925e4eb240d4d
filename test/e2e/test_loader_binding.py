"""A call reaches under the shim the function that it reaches without it, and is seen once."""

import pytest
from programs.loader.script import (
    DEEP,
    FIRST,
    GLOBAL,
    IN_FIRST,
    IN_SECOND,
    LAZY,
    NOW,
    SECOND,
    VERSIONED,
    calling,
    entering,
    library,
    opening,
    run_script,
)

IN_OLD, IN_NEW = "cuInit(0) in the old version", "cuInit(0) in the new version"
both_modes = pytest.mark.parametrize("mode", [LAZY, NOW], ids=["lazy", "now"])


def check(tmp_path, program, words, expected):
    script = run_script(tmp_path, program, *words)
    assert script.results == expected
    assert script.calls_seen() == sum(line.startswith("cuInit") for line in expected)


@pytest.mark.parametrize("program", ["lazy", "now", "noplt", "address", "data", "fixed", "profiled"])
def test_import_of_a_program(tmp_path, program):
    check(tmp_path, program, ["import", "import"], [IN_FIRST] * 2)


@both_modes
@pytest.mark.parametrize("agent", ["lazy", "now", "noplt", "data", "nostartfiles"])
@pytest.mark.parametrize("bare", [False, True], ids=["called", "jumped to"])
def test_import_of_a_library(tmp_path, agent, mode, bare):
    name = library(agent).name if bare else library(agent)
    check(tmp_path, "runpath", [*opening(name, mode), "enter", "import", "import"], [IN_FIRST] * 2)


def test_first_lazy_call_keeps_its_arguments(tmp_path):
    script = run_script(tmp_path, "plain", *entering("lazy"), "launch", "launch")
    assert script.results == ["launch 1 2 3 4 5 6 7 8 9 1"] * 2
    assert script.calls_seen("cuLaunchKernel") == 2


def test_profiled_program_still_writes_its_profile(tmp_path):
    script = run_script(tmp_path, "profiled", *entering("renamed", LAZY | DEEP), "import")
    assert script.results == [IN_SECOND] and script.calls_seen() == 1
    assert (tmp_path / "gmon.out").stat().st_size > 0


@pytest.mark.parametrize("program", ["address", "data", "fixed"])
def test_function_has_one_address(tmp_path, program):
    check(tmp_path, program, ["find", "default", "cuInit", "compare", "call"], ["found", "same address", IN_FIRST])


def test_read_only_slots_are_read_only_again(tmp_path):
    script = run_script(tmp_path, "plain", *entering("now"), "import", "mappings", "libnow.so")
    assert script.results[1].split()[-2:] == ["r--p", "rw-p"]
    assert script.calls_seen() == 1


@both_modes
@pytest.mark.parametrize(("agent", "expected"), [("old", IN_OLD), ("new", IN_NEW)])
def test_versioned_import(tmp_path, agent, expected, mode):
    check(tmp_path, "plain", [*entering(agent, mode), "import"], [expected])


@both_modes
def test_unversioned_import_takes_the_oldest_version(tmp_path, mode):
    check(tmp_path, "plain", [*opening(VERSIONED, NOW | GLOBAL), *entering("underlinked", mode), "import"], [IN_OLD])


@pytest.mark.parametrize("scope", ["handle", "default"])
def test_dlvsym(tmp_path, scope):
    words = [*opening(VERSIONED, NOW | GLOBAL), "find", scope, "cuInit", "call"]
    for version in "API_1", "API_2":
        words += ["find-version", scope, "cuInit", version, "call"]
    words += ["find-version", scope, "cuInit", "API_3"]
    check(tmp_path, "plain", words, ["found", IN_NEW, "found", IN_OLD, "found", IN_NEW, "not found"])


@both_modes
def test_two_loaders_one_of_them_renamed(tmp_path, mode):
    words = [*entering("lazy", mode), "import", "leave", *entering("renamed", mode), "import", "leave"]
    check(tmp_path, "plain", [*words, *calling(FIRST)], [IN_FIRST, IN_SECOND, "found", IN_FIRST])


@both_modes
@pytest.mark.parametrize(("program", "before"), [("lazy", []), ("plain", opening(FIRST, NOW | GLOBAL))])
@pytest.mark.parametrize(("deep", "expected"), [(0, IN_FIRST), (DEEP, IN_SECOND)], ids=["ordinary", "deep"])
def test_global_definition_wins_unless_bound_deeply(tmp_path, mode, program, before, deep, expected):
    words = [*before, *entering("renamed", mode | deep), "import", "find", "default", "cuInit", "call"]
    check(tmp_path, program, words, [expected, "found", expected])


@both_modes
def test_deeply_bound_library_opens_and_looks_up(tmp_path, mode):
    words = [*entering("plain", mode | DEEP), *calling(SECOND), *opening("/absent.so"), "error"]
    error = "error /absent.so: cannot open shared object file: No such file or directory"
    check(tmp_path, "plain", words, ["found", IN_SECOND, error])


@pytest.mark.parametrize(("mode", "expected"), [(LAZY, IN_FIRST), (NOW, IN_SECOND)], ids=["lazy", "now"])
def test_lazy_import_is_bound_at_its_first_call(tmp_path, mode, expected):
    check(tmp_path, "plain", [*entering("renamed", mode), *opening(FIRST, NOW | GLOBAL), "import"], [expected])


def test_lazy_import_from_a_sibling(tmp_path):
    check(tmp_path, "plain", [*opening(library("siblings")), *entering("underlinked"), "import"], [IN_FIRST])


@pytest.mark.parametrize("before", [[], opening(FIRST)], ids=["absent", "out of scope"])
def test_unresolvable_lazy_import_ends_the_program(tmp_path, before):
    script = run_script(tmp_path, "plain", *before, *entering("underlinked"), "import", status=127)
    assert "undefined symbol: cuInit" in script.run.stderr


@pytest.mark.parametrize("use", [["import"], ["find", "default", "cuInit", "call"]], ids=["import", "dlsym"])
def test_binding_keeps_its_library_loaded_and_no_longer(tmp_path, use):
    words = [*opening(FIRST, NOW | GLOBAL), *entering("underlinked"), *use, "leave", "use", 0, "close"]
    words += ["use", 1, "enter", *use, "leave", "close", "mappings", FIRST.name]
    script = run_script(tmp_path, "plain", *words)
    assert script.lines.count(IN_FIRST) == script.calls_seen() == 2
    assert script.lines[-1] == "mappings"


def test_weak_reference(tmp_path):
    check(tmp_path, "plain", [*entering("weak"), "import"], ["absent"])
    check(tmp_path, "lazy", [*entering("weak"), "import"], [IN_FIRST])


@pytest.mark.parametrize("name", ["cuInit", "clGetPlatformIDs", "hipInit"])
def test_probe_for_an_absent_api(tmp_path, name):
    check(tmp_path, "plain", ["find", "default", name], ["not found"])


def test_default_scope_of_a_local_library(tmp_path):
    words = [*entering("lazy"), "find", "default", "cuInit", "call", "find", "default", "agent_run", "leave"]
    check(tmp_path, "plain", [*words, "find", "default", "cuInit"], ["found", IN_FIRST, "found", "not found"])


def test_next_from_a_program(tmp_path):
    check(tmp_path, "lazy", ["find", "next", "cuInit", "call"], ["found", IN_FIRST])


def test_next_from_a_library_searches_its_own_dependencies(tmp_path):
    script = run_script(tmp_path, "lazy", *entering("renamed"), "find", "next", "cuInit", "call")
    assert script.results == ["found", IN_SECOND]


@pytest.mark.parametrize("agent", ["icd-loader", "icd"])
def test_icd_loader_and_driver_get_real_addresses(tmp_path, agent):
    script = run_script(tmp_path, "plain", *entering(agent), *calling(FIRST), "owner")
    assert script.results == ["found", IN_FIRST, f"owner {FIRST}"]
    assert script.calls_seen() == 0


def test_other_namespace_is_left_alone(tmp_path):
    script = run_script(
        tmp_path, "lazy", "open-apart", SECOND, "namespace", "find", "handle", "cuInit", "owner", "import"
    )
    assert script.results == ["namespace 1", "found", f"owner {SECOND}", IN_FIRST]
    assert script.calls_seen() == 1
