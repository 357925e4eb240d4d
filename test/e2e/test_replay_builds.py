"""Replay repeats every OpenCL build from the trace alone, and says where its result differs from the recorded one."""

import json
import os
import shutil

import pytest
from harness import report, words_of
from programs.replay.scenario import KERNELS, Scenario, builds_of, launches_of

PARAMETERS = "global int *a, global int *b, global int *c, global int *d, int count, local int *e"
KERNEL = f"kernel void fill({PARAMETERS}) {{ a[0] = VALUE; }}\n"
PLAIN = "#define VALUE 1\n" + KERNEL
# PoCL adds POCL_EXTRA_BUILD_FLAGS to every build, which makes one machine unlike another.
UNLIKE = {"POCL_EXTRA_BUILD_FLAGS": "-DUNLIKE"}


def if_unlike(line):
    return f"#ifdef UNLIKE\n{line}\n#endif\n{PLAIN}"


@pytest.fixture
def scenario(tmp_path):
    return Scenario(tmp_path)


def test_a_broken_source_is_reproduced_with_the_traces_own_finding(scenario):
    scenario.write("a.cl", KERNEL)
    trace = scenario.record("build=a.cl", status=1)
    result = scenario.replay_text("--json", trace)
    replay = json.loads(result.stdout)
    (build,) = replay["builds"]
    assert (build["number"], build["recorded"], build["replayed"], build["reproduced"]) == (1, "failed", "failed", True)
    assert "VALUE" in build["log"] and "VALUE" in build["recorded_log"]
    assert "CL_BUILD_PROGRAM_FAILURE" in build["reason"]
    (finding,) = replay["findings"]
    assert (finding["id"], result.returncode) == ("build-error", 1)
    assert "reproduced here" in words_of(finding)

    text = scenario.replay_text(trace).stdout
    assert "failed there, failed here" in text and "there | " in text and "here  | " in text


def test_options_are_repeated(scenario):
    scenario.write("a.cl", KERNEL)
    trace = scenario.record("build=a.cl", "options=-DVALUE=3", "build=a.cl", "buffers=fill", status=1)
    replay = scenario.replay(trace)
    assert builds_of(replay) == [("failed", "failed"), ("ok", "ok")]
    assert launches_of(replay) == [("fill", "ran")]


def test_failed_there_and_builds_here(scenario):
    scenario.write("a.cl", if_unlike("#error not on this machine"))
    replay = scenario.replay(scenario.record("build=a.cl", status=1, **UNLIKE))
    assert builds_of(replay) == [("failed", "ok")]
    (finding,) = replay["findings"]
    assert (finding["id"], finding["severity"]) == ("environment-differs", "warning")
    assert "builds here" in finding["title"]


def test_built_there_and_fails_here_on_another_device(scenario):
    scenario.write("a.cl", if_unlike("#error not on this machine"))
    trace = scenario.record("build=a.cl", "buffers=fill", POCL_DEVICES="basic")
    replay = scenario.replay(trace, POCL_DEVICES="pthread", **UNLIKE)
    assert builds_of(replay) == [("ok", "failed")]
    assert launches_of(replay) == [("fill", "skipped")]
    (finding,) = replay["findings"]
    assert finding["id"] == "environment-differs"
    assert "not on this machine" in words_of(finding)
    assert f"{replay['processes'][0]['devices'][0]['name']} there, {replay['builds'][0]['device']} here" in words_of(
        finding
    )


def test_a_compiler_that_crashes_or_hangs_costs_one_build(scenario):
    os.mkfifo(scenario.work / "never.h")
    scenario.write("crash.cl", if_unlike("#pragma clang __debug crash"))
    scenario.write("hang.cl", if_unlike(f'#include "{scenario.work}/never.h"'))
    scenario.write("a.cl", PLAIN)
    trace = scenario.record("build=crash.cl", "build=hang.cl", "build=a.cl")
    replay = scenario.replay("--timeout", "10", trace, **UNLIKE)
    assert builds_of(replay) == [("ok", "crashed"), ("ok", "timeout"), ("ok", "ok")]
    assert "signal" in replay["builds"][0]["reason"]


def test_a_relative_include_path_starts_from_the_recorded_folder(scenario):
    scenario.write("include/value.h", "#define VALUE 7\n")
    scenario.write("a.cl", f'#include "value.h"\n{KERNEL}')
    assert builds_of(scenario.replay(scenario.record("options=-I include", "build=a.cl"))) == [("ok", "ok")]


def test_compiles_with_named_headers_and_their_link(scenario):
    scenario.write("twice.h", "int twice(int value);\n#define VALUE twice(2)\n")
    scenario.write("a.cl", f'#include "twice.h"\n{KERNEL}')
    scenario.write("b.cl", "int twice(int value) { return 2 * value; }\n")
    trace = scenario.record("header=twice.h", "compile=a.cl", "compile=b.cl", "link", "buffers=fill")
    shutil.rmtree(scenario.work)
    replay = scenario.replay(trace)
    assert [build["call"] for build in replay["builds"]] == ["clCompileProgram", "clCompileProgram", "clLinkProgram"]
    assert builds_of(replay) == [("ok", "ok")] * 3
    assert launches_of(replay) == [("fill", "ran")]


def test_a_link_that_lacks_a_function_fails_again(scenario):
    scenario.write("a.cl", f"int twice(int value);\n#define VALUE twice(2)\n{KERNEL}")
    assert builds_of(scenario.replay(scenario.record("compile=a.cl", "link", status=1))) == [
        ("ok", "ok"),
        ("failed", "failed"),
    ]


def test_a_program_made_from_a_binary(scenario):
    scenario.write("a.cl", PLAIN)
    scenario.record("build=a.cl", "save=a.bin")
    replay = scenario.replay(scenario.record("load=a.bin", "buffers=fill"))
    assert builds_of(replay) == [("ok", "ok")]
    assert launches_of(replay) == [("fill", "ran")]


def test_a_rejected_binary_is_rejected_again(scenario):
    scenario.write("a.bin", "this is no binary of any driver, but it is long enough to be read as one")
    replay = scenario.replay(scenario.record("load=a.bin", status=1))
    assert builds_of(replay) == [("failed", "failed")]
    assert "CL_INVALID_BINARY" in replay["builds"][0]["reason"]
    assert [finding["id"] for finding in replay["findings"]] == ["bad-cached-binary"]


def test_the_device_most_like_the_recorded_one_is_chosen_unless_another_is_named(scenario):
    scenario.write("a.cl", PLAIN)
    both = {"POCL_DEVICES": "basic pthread"}
    trace = scenario.record("build=a.cl", POCL_DEVICES="pthread")
    replay = scenario.replay(trace, **both)
    recorded = replay["processes"][0]["devices"][0]["name"]
    assert replay["builds"][0]["device"] == recorded
    assert scenario.replay("--device", "0", trace, **both)["builds"][0]["device"] not in (recorded, None)

    result = scenario.replay_text("--device", "2", trace, **both)
    assert result.returncode == 2
    assert "no OpenCL device 2" in result.stderr


def test_without_a_driver_all_is_skipped_with_the_reason(scenario):
    trace = scenario.record(f"build={KERNELS}", "buffers=checks_inputs")
    (scenario.root / "vendors/pocl.icd").unlink()
    result = scenario.replay_text("--json", trace)
    replay = json.loads(result.stdout)
    assert (builds_of(replay), launches_of(replay)) == ([("ok", "skipped")], [("checks_inputs", "skipped")])
    assert result.returncode == 2
    for words in (replay["builds"][0]["reason"], replay["launches"][0]["reason"], result.stderr):
        assert "no OpenCL platform" in words


@pytest.mark.parametrize("option", [("--timeout", "0"), ("--timeout", "soon"), ("--device", "-1")])
def test_a_bad_option_is_named(option):
    result = report("replay", *option, "unread.cltrace")
    assert result.returncode == 2
    assert option[0] in result.stderr
