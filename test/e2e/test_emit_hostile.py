"""Text from a trace stays text in an emitted program: in its C, its Makefile, its file names and what it prints."""

import os
import re

from harness import report_json, traced
from harness.compilers import extracted, require_toolkit, trace_on_driver, trace_script
from harness.cuda import PTX
from harness.emit import emit
from harness.opencl import GOOD_SOURCE, STEPS, Pocl

# Wherever a part of this were taken for code, it would break the build or make a file called "ran".
HOSTILE = (
    b"MARK<script>`touch ran`$(shell touch ran)$(touch ran)*/ oops /*\"');//??/??)%s%n\\0\x011"
    b"\x1b[2J\x9b\xff\xc0\x80\xe2\x80\xae\r\n#error forged\n../../escaped\\"
)
FILE_NAME = HOSTILE.translate(None, b'/"\r\n\\').replace(b"??", b"") + b".h"
HEADER_NAMES = [HOSTILE, b"../../escaped.h", b"/etc/escaped.h", b"-rf", b".hidden", b"x" * 300, b"x" * 301, b"same.h"]
HEADER_NAMES += [b"same.h/inner.h", b"folder/inner.h", b"folder", b"../../Makefile", b"../../support/support.h"]


def assert_plain(emitted, printed):
    for text in (emitted.code, printed):
        assert re.fullmatch(r"[\t\n -~]*", text)
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", emitted.stdout)
    outside_strings = re.sub(r'"(\\.|[^"\\\n])*"', "", emitted.code)
    assert not re.search("MARK|oops|forged", outside_strings + (emitted.folder / "Makefile").read_text("ascii"))
    assert not list(emitted.folder.parent.parent.rglob("ran"))
    assert list(emitted.folder.parent.iterdir()) == [emitted.folder]


def assert_plain_names(emitted):
    assert [name for name in emitted.files if not re.fullmatch(r"(\w[\w+.-]*/)*\w[\w+.-]*", name, re.ASCII)] == []


def test_a_kernels_name_reaches_the_driver_byte_for_byte(fake_driver):
    """PTX cannot define such a name, but a program can ask for it."""
    result = trace_on_driver(fake_driver, f"load({PTX.read_bytes()}, {HOSTILE})", "failed: 500\n", 1)
    emitted = emit(result.trace, fake_driver.scratch)
    assert_plain_names(emitted)
    again = traced([emitted.build().folder / "reproducer"], fake_driver.scratch, fake_driver.env)
    assert_plain(emitted, again.stdout)
    first, second = ([call["arguments"] for call in run.calls() if call["status"]] for run in (result, again))
    assert first[0]["name"] == second[0]["name"] and "MARK" in first[0]["name"]


def test_options_names_and_paths_reach_the_compiler_byte_for_byte(tmp_path):
    require_toolkit("libnvrtc")
    headers = {name: b"// %d" % number for number, name in enumerate(HEADER_NAMES)}
    arguments = f"b'', {HOSTILE}, name={HOSTILE}, headers={headers}, expressions=[{HOSTILE}]"
    result = trace_script(tmp_path, f"compile_source({arguments})")
    emitted = emit(result.trace, tmp_path)
    assert_plain_names(emitted)
    again = traced([emitted.build().folder / "reproducer"], tmp_path)
    assert_plain(emitted, again.stdout)
    assert again.returncode == 1 and "MARK" in again.stdout
    assert extracted(again) == extracted(result)
    first, second = (report_json("builds", run.folder)["builds"][0] for run in (result, again))
    for key in ("inputs", "options", "name_expressions"):
        assert first[key] == second[key]


def test_a_folder_a_header_and_a_log(tmp_path):
    pocl = Pocl(tmp_path)
    folder = tmp_path / os.fsdecode(HOSTILE.replace(b"/", b""))
    folder.mkdir()
    (folder / os.fsdecode(FILE_NAME)).write_bytes(b"#error in the header " + FILE_NAME + b"\n")
    source = pocl.file("source.cl", b'#include "' + FILE_NAME + b'"\n' + GOOD_SOURCE.encode())
    result = traced([STEPS, "options", "-I.", "source", source, "exit", 1], tmp_path, pocl.env, cwd=folder)
    (folder / os.fsdecode(FILE_NAME)).unlink()

    emitted = emit(result.trace, tmp_path)
    assert_plain_names(emitted)
    again = emitted.run(pocl.env)
    assert_plain(emitted, again.stdout)
    assert "in the header MARK<script>" in again.stdout


def test_an_opencl_kernels_name(tmp_path):
    pocl = Pocl(tmp_path)
    source = pocl.file("source.cl", GOOD_SOURCE)
    emitted = emit(pocl.trace([STEPS, "source", source, "launch", os.fsdecode(HOSTILE), "exit", 1]).trace, tmp_path)
    again = emitted.run(pocl.env)
    assert_plain(emitted, again.stdout)
    assert "MARK" in emitted.code
    assert again.stdout.endswith("clCreateKernel failed with CL_INVALID_KERNEL_NAME (-46)\n")
