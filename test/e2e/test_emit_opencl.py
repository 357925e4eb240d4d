"""Emitted OpenCL programs, on PoCL and under Oclgrind."""

import shutil
import signal

import pytest
from harness import report, require
from harness.emit import assert_ends, emit
from programs.replay.scenario import KERNELS, Scenario

FILL = "kernel void fill(global int *out) { *out = VALUE; }\n"
OVERRUN = """kernel void overrun(global int *first, global int *again, global int *other, global int *none, int count,
                    local int *scratch)
{
    if (get_global_id(0) == 8 && get_global_id(1) == 1)
        other[count] = first[0];
}
"""


@pytest.fixture
def scenario(tmp_path):
    return Scenario(tmp_path)


def run_here(scenario, emitted, *words):
    """With the cache that the traced program filled, which saves compiling again."""
    return emitted.run(scenario.environment("there"), *words)


@pytest.mark.parametrize(
    "step", ["buffers=checks_inputs", "shared=checks_shared_memory", "parts=checks_parts", "images=checks_image"]
)
def test_a_launch_keeps_its_geometry_scalars_and_the_shape_of_its_memory(scenario, step):
    emitted = emit(scenario.record(f"build={KERNELS}", step), scenario.root)
    assert f"launch 1 of {step.split('=')[1]}, on synthetic inputs" in emitted.stdout
    assert_ends(run_here(scenario, emitted), 0, "ran:")


def test_the_kernel_that_killed_the_program_kills_the_emitted_one(scenario):
    steps = [f"build={KERNELS}", "buffers=checks_inputs", "buffers=always_faults"]
    emitted = emit(scenario.record(*steps, status=-signal.SIGSEGV), scenario.root)
    assert "launch 2 of always_faults" in emitted.stdout
    assert run_here(scenario, emitted).returncode == -signal.SIGSEGV


def test_oclgrind_finds_the_line_of_a_write_past_a_buffer_and_not_after_a_fix(scenario):
    require(shutil.which("oclgrind"), "oclgrind")
    trace = scenario.record(f"build={scenario.write('overrun.cl', OVERRUN)}", "buffers=overrun")
    emitted = emit(trace, scenario.root).build()
    found = emitted.make("oclgrind").stderr
    for words in ("Invalid write of size 4", "Kernel: overrun", "At line 5", "other[count] = first[0];"):
        assert words in found, found

    (emitted.folder / "build-1/source.cl").write_text(OVERRUN.replace("[count]", "[count - 1]"))
    result = emitted.make("oclgrind")
    assert (result.returncode, result.stderr) == (0, "")
    assert "here: Oclgrind" in result.stdout


def test_a_cached_binary_gets_its_source_from_the_run_that_compiled_it(scenario):
    require(shutil.which("oclgrind"), "oclgrind")
    compiling = scenario.record(f"build={scenario.write('overrun.cl', OVERRUN)}", "save=cached.bin")
    using = scenario.record("load=cached.bin", "buffers=overrun")
    assert "a binary for one device" in emit(using, scenario.root).stdout
    emitted = emit(using, scenario.root, compiling).build()
    assert "At line 5" in emitted.make("oclgrind").stderr
    (emitted.folder / "build-1/source.cl").unlink()
    assert_ends(run_here(scenario, emitted), 0, "ran:")

    edited = emit(using, scenario.root, "--source", scenario.write("edit.cl", "#error edited"), compiling)
    assert_ends(run_here(scenario, edited), 1, "clBuildProgram failed")


def test_a_failed_build_fails_again_with_the_headers_as_they_were(scenario):
    scenario.write("include/value.h", '#include "../a b/.inner.h"\n')
    scenario.write("a b/.inner.h", "#define VALUE undeclared\n")
    absolute = scenario.write("absolute.h", "#define UNUSED\n")
    good = scenario.write("good.cl", FILL.replace("VALUE", "1"))
    source = scenario.write("fill.cl", f'#include "value.h"\n#include "{absolute}"\n' + FILL)
    trace = scenario.record(f"build={good}", "options=-I include", f"build={source}", status=1)
    shutil.rmtree(scenario.work)

    emitted = emit(trace, scenario.root)
    assert "undeclared" in (emitted.folder / "build-2/recorded-log.txt").read_text()
    result = run_here(scenario, emitted)
    assert result.returncode == 1
    assert "undeclared identifier 'undeclared'" in result.stdout
    assert result.stdout.endswith("clBuildProgram failed with CL_BUILD_PROGRAM_FAILURE (-11)\n")

    (emitted.folder / "build-2/renamed/_inner.h").write_text("#define VALUE 1\n")
    assert run_here(scenario, emitted).stdout.endswith("ok: the build succeeded\n")


def test_a_launch_from_a_link_of_compiles_with_headers(scenario):
    scenario.write("value.h", "int value(void);\n")
    first = scenario.write("first.cl", '#include "value.h"\nint value(void) { return VALUE; }\n')
    steps = ["header=value.h", "options=-DVALUE=3", f"compile={first}", f"compile={KERNELS}", "link"]
    trace = scenario.record(*steps, "buffers=checks_inputs")
    shutil.rmtree(scenario.work)
    assert_ends(run_here(scenario, emit(trace, scenario.root)), 0, "ran:")


def test_a_damaged_binary_is_refused_again(scenario):
    trace = scenario.record(f"load={scenario.write('cached.bin', 'not a binary')}", status=1)
    result = run_here(scenario, emit(trace, scenario.root))
    assert result.returncode == 1
    assert result.stdout.endswith("clCreateProgramWithBinary failed with CL_INVALID_BINARY (-42)\n")


def test_what_stops_the_program_from_trying_gives_status_2(scenario):
    emitted = emit(scenario.record(f"build={scenario.write('empty.cl', 'kernel void f() {}')}"), scenario.root)
    (emitted.folder / "build-1/source.cl").unlink()
    for words, message in [(["--device", "9"], "no such OpenCL device"), (["-x"], "usage"), ([], "source.cl")]:
        result = run_here(scenario, emitted, *words)
        assert (result.returncode, message in result.stdout) == (2, True), result.stdout


def test_nothing_is_written_over_or_beside_other_files(scenario):
    trace = scenario.record(f"build={scenario.write('empty.cl', 'kernel void f() {}')}")
    for place, message in [(scenario.work, "it is not empty"), (scenario.work / "empty.cl", "Not a directory")]:
        result = report("replay", "--emit", place, trace)
        assert (result.returncode, message in result.stderr) == (2, True), result.stderr
    assert [path.name for path in scenario.work.iterdir()] == ["empty.cl"]


def test_a_choice_is_asked_for_and_each_option_makes_it(scenario):
    steps = [f"build={KERNELS}", "buffers=checks_inputs", "parts=checks_parts"]
    trace = scenario.record(*steps)
    for options, words in [([], "--launch 2 (checks_parts)"), (["--json"], "--json has no effect")]:
        result = report("replay", "--emit", scenario.root / "none", *options, trace)
        assert (result.returncode, words in result.stderr) == (2, True), result.stderr
    assert not (scenario.root / "none").exists()

    assert "launch 2 of checks_parts" in emit(trace, scenario.root, "--kernel", "*parts").stdout
    assert ": build 1 " in emit(trace, scenario.root, "--build", "1").stdout
    assert "from opencl (pid" in emit(trace, scenario.root, "--launch", "1", scenario.record(*steps)).stdout
