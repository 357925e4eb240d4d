"""The files that a compiler read come from the trace, and their copies stay in replay's temporary folder."""

import json

import pytest
from harness import BUILD, run
from programs.replay.scenario import Scenario

# The working folder of every described build. It does not exist.
FOLDER = "/home/someone"


@pytest.fixture
def scenario(tmp_path):
    return Scenario(tmp_path)


def replay_with_files(scenario, options, included, files):
    source = f'#include "{included}"\nkernel void fill(global int *out) {{ *out = VALUE; }}\n'
    inputs = [{"text": source}, *({"kind": "file", "name": str(name), "text": text} for name, text in files.items())]
    described = json.dumps({"api": "opencl", "options": [options], "inputs": inputs})
    result = run([BUILD / "test/programs/replay/described", described], scenario.environment("here"))
    assert result.returncode == 0, result.stderr
    assert list((scenario.root / "temporary").iterdir()) == []
    return json.loads(result.stdout)["builds"][0]


@pytest.mark.parametrize(
    ("options", "included", "opened_in"),
    [
        ("-I include", "value.h", "include"),
        ("-DOTHER -Iinclude -w", "value.h", "include"),
        (f"-I{FOLDER}/include", "value.h", f"{FOLDER}/include"),
        ("-I ../someone/./include", "value.h", "../someone/./include"),
        ("-I.", "include/value.h", "./include"),
        ("", f"{FOLDER}/include/value.h", f"{FOLDER}/include"),
    ],
)
def test_headers_are_found_however_the_path_was_spelt(scenario, options, included, opened_in):
    files = {
        f"{opened_in}/value.h": '#include "../nested/inner.h"\n',
        f"{opened_in}/../nested/inner.h": "#define VALUE 7\n",
    }
    build = replay_with_files(scenario, options, included, files)
    assert build["replayed"] == "ok", build["log"]


def test_a_header_as_it_was_wins_over_the_one_on_disk_and_keeps_its_path_in_the_log(scenario):
    header = scenario.write("include/value.h", "#define VALUE 1\n")
    build = replay_with_files(scenario, f"-I {header.parent}", "value.h", {header: "#error as it was\n"})
    assert build["replayed"] == "failed"
    assert f" {header}:1:" in build["log"]
    assert header.read_text() == "#define VALUE 1\n"


def test_a_header_that_the_trace_lacks_is_looked_for_on_disk(scenario):
    header = scenario.write("include/inner.h", "#define VALUE 1\n")
    files = {"other/value.h": '#include "inner.h"\n'}
    assert replay_with_files(scenario, f"-I other -I {header.parent}", "value.h", files)["replayed"] == "ok"


def test_a_path_that_climbs_past_the_root_stays_in_the_temporary_folder(scenario):
    climbing = "../" * 30 + str(scenario.work)
    build = replay_with_files(scenario, f"-I {climbing}", "value.h", {f"{climbing}/value.h": "#define VALUE 1\n"})
    assert build["replayed"] == "ok", build["log"]
    assert list(scenario.work.iterdir()) == []


def test_a_path_too_long_to_copy_skips_the_build(scenario):
    build = replay_with_files(scenario, "", "value.h", {"deep/" * 500 + "value.h": ""})
    assert build["replayed"] == "skipped"
    assert "deep to copy" in build["reason"]
