"""Text from a trace stays text: on a terminal, in JSON, and in the names of extracted files."""

import json
import os
import re
import subprocess

import pytest
from harness import REPORT, report
from harness.opencl import GOOD_SOURCE, STEPS, Pocl

HOSTILE = b"MARK\x1b[2J\x1b]0;title\x07\x7f\x9b\xc2\x9b\xff\xc0\x80\xe2\x80\xae%s%n"
HEADER_NAMES = [
    "../../escaped.h",
    "a/../../../escaped.h",
    ".hidden",
    "-rf",
    "x" * 300,
    "same.h",
    "same.h",
    "same.h/inner.h",
]


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    pocl = Pocl(tmp_path_factory.mktemp("hostile"))
    word = os.fsdecode(HOSTILE + b"\nerror[forged]: line")
    pocl.file("vendors/hostile.icd", HOSTILE + b"\n")
    bad = pocl.file("bad.cl", b"#error " + HOSTILE + b"\n")
    steps = ["source", pocl.file("good.cl", GOOD_SOURCE), "launch", word, "source", bad, "options", word, "source", bad]
    return pocl.trace([STEPS, *steps, "exit", 1]).trace


def output_of(*words):
    result = subprocess.run([REPORT, *words], capture_output=True, check=False)
    assert result.returncode in (0, 1), result.stderr
    return result.stdout


@pytest.mark.parametrize("command", [[], ["builds"], ["libs"], ["log"]], ids=str)
def test_text_stays_text(trace, command):
    text = output_of(*command, trace).decode()
    assert "MARK" in text
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]|^error\\[forged", text, re.MULTILINE)

    document = output_of(*command, "--json", trace)
    assert "MARK" in str(json.loads(document))
    assert re.fullmatch(rb"[\n -~]+", document)


def test_header_names_stay_in_the_folder(tmp_path):
    pocl = Pocl(tmp_path)
    names = [*HEADER_NAMES, f"{tmp_path}/absolute.h", os.fsdecode(HOSTILE)]
    contents = [f"// {index}" for index in range(len(names))]
    steps = [
        word for name, text in zip(names, contents, strict=True) for word in ("header", name, pocl.file(text[3:], text))
    ]
    # PoCL rejects the options before it writes any header under its name.
    result = pocl.trace([STEPS, *steps, "options", "-invalid", "compile", pocl.file("good.cl", GOOD_SOURCE)])
    before, out = set(tmp_path.rglob("*")), tmp_path / "deep/er/out"
    assert report("extract", "-o", out, result.trace).returncode == 0

    written = [path for path in set(tmp_path.rglob("*")) - before if path.is_file()]
    for path in written:
        assert all(re.fullmatch(r"[\w+][\w+.-]*", part, re.ASCII) for part in path.relative_to(out).parts)
    assert sorted(path.read_text() for path in written if out / "build-1/headers" in path.parents) == contents


def test_extract_follows_no_link(trace, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "out").mkdir()
    (tmp_path / "out/build-1").symlink_to(tmp_path / "elsewhere")
    assert report("extract", "-o", tmp_path / "out", trace).returncode == 0
    assert list((tmp_path / "elsewhere").iterdir()) == []
    assert (tmp_path / "out/build-1-2/source.cl").read_text() == GOOD_SOURCE
