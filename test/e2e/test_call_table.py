"""The call tables against the APIs' own headers and docs/coverage.md. A row that is too short breaks the program."""

import re
import shutil
from collections import Counter
from dataclasses import replace

import pytest
from harness import ROOT, require, run
from harness.call_table import MAX_PARAMETERS, read_rows
from harness.coverage_page import PAGE, expected_page

OPENCL = "#include <CL/cl.h>\n"
OPENCL_EXTENSIONS = "#define CL_ENABLE_BETA_EXTENSIONS\n" + OPENCL + "#include <CL/cl_ext.h>\n"
# This macro makes cuda.h declare each ABI of a call under its own symbol.
CUDA = "#define __CUDA_API_VERSION_INTERNAL\n#include <cuda.h>\n"
HIP = "#define __HIP_PLATFORM_AMD__\n#include <hip/hip_runtime_api.h>\n"

WIDTHS = {"INT": 4, "IGNORED": None, "HELD": None}  # any other passing takes a whole word
POINTED_WIDTHS = {"WORDS": 8, "STRINGS": 8, "TRIPLE": 8, "OUT_WORD": 8, "OUT_INT": 4, "STATUS": 4}
FLOATING_POINT = 8  # to __builtin_classify_type


class Header:
    """The functions that a header declares: for each name, its return type and its parameters' types."""

    def __init__(self, source, folder):
        require(shutil.which("gcc"), "GCC")
        self.source = source
        query = "print-flags: ; @echo $(PREPROCESS)"
        self.flags = run(["make", "--silent", f"--eval={query}", "print-flags"], cwd=ROOT).stdout.split()
        listed = self.compile("", "-aux-info", folder / "functions")
        require(listed.returncode == 0, f"the header: {listed.stderr}")
        self.functions = {
            name: (result, [] if types == "void" else re.findall(r"(?:\([^()]*\)|[^,(])+", types))
            for result, name, types in re.findall(
                r"\*/ extern ([^(]*?)(\w+) \((.*)\);", (folder / "functions").read_text()
            )
        }

    def compile(self, text, *options):
        command = ["gcc", "-w", "-fsyntax-only", "-fno-diagnostics-show-caret", *self.flags, *options, "-xc", "-"]
        return run(command, input=self.source + text, cwd=ROOT)

    def disagreements(self, rows):
        assertions = [
            f'_Static_assert({condition}, "{row.name}: {subject}");\n'
            for row in rows
            if row.name in self.functions
            for subject, condition in conditions(row, *self.functions[row.name])
        ]
        assert assertions
        return re.findall(r'error: (?:static assertion failed: )?"?([^"\n]*)', self.compile("".join(assertions)).stderr)


def parameter_conditions(passing, extent, spelling, types):
    value = f"(*(__typeof__({spelling}) *)0)"
    yield f"sizeof {value} <= 8 && __builtin_classify_type({value}) != {FLOATING_POINT}"
    if width := WIDTHS.get(passing, 8):
        yield f"sizeof {value} == {width}"
    if passing in POINTED_WIDTHS:
        yield f"sizeof *{value} == {POINTED_WIDTHS[passing]}"
    if passing in ("WORDS", "STRINGS", "BYTES"):
        yield f"sizeof({types[extent]}) == {8 if passing == 'BYTES' else 4}"
    if passing == "STRUCT" and "void" not in spelling:
        yield f"sizeof *{value} >= {extent}"


def conditions(row, result, types):
    """What must hold in C for a row to fit its declaration, as (subject, condition)."""
    gives_handle = "RETURNS_POINTER" in row.traits or any(passing == "STATUS" for passing, _ in row.parameters)
    yield "result", f"sizeof({result}) == {1 if 'RETURNS_NOTHING' in row.traits else 8 if gives_handle else 4}"
    if any(re.search(r"[Ii]pc\w*Handle(_t)?$", spelling) for spelling in types):
        yield "count", f"{len(row.parameters)} == {MAX_PARAMETERS}"
        return
    words = [word for spelling in types for word in (["long", "int"] if spelling.strip() == "dim3" else [spelling])]
    yield "count", f"{len(row.parameters)} == {len(words)}"
    for index, ((passing, extent), spelling) in enumerate(zip(row.parameters, words, strict=False)):
        yield f"parameter {index}", " && ".join(parameter_conditions(passing, extent, spelling, words))


def rows_of(api):
    return [row for row in read_rows() if row.api == api]


@pytest.mark.parametrize(
    ("api", "source"), [("OpenCL", OPENCL_EXTENSIONS), ("CUDA", CUDA), ("HIP", HIP)], ids=["opencl", "cuda", "hip"]
)
def test_rows_fit_their_declarations(api, source, tmp_path):
    header, rows = Header(source, tmp_path), rows_of(api)
    assert header.disagreements(rows) == []
    # CUDA's and HIP's rows span more releases than one header does.
    undeclared = [row.name for row in rows if row.name not in header.functions]
    assert len(undeclared) <= (0 if api == "OpenCL" else len(rows) // 4), undeclared


def test_every_function_of_opencl_has_a_row(tmp_path):
    declared = {name for name in Header(OPENCL, tmp_path).functions if re.match("cl[A-Z]", name)}
    assert "clCloneKernel" in declared
    assert sorted(declared - {row.name for row in rows_of("OpenCL")}) == []


def test_wrong_rows_are_noticed(tmp_path):
    header = Header(OPENCL, tmp_path)
    (row,) = (row for row in read_rows() if row.name == "clSetKernelArg")
    short = replace(row, parameters=row.parameters[:-1])
    wide = replace(row, parameters=[row.parameters[0], ("WORD", 0), *row.parameters[2:]])
    silent = replace(row, traits={"RETURNS_NOTHING"})
    assert header.disagreements([short, wide, silent]) == [
        f"clSetKernelArg: {subject}" for subject in ("count", "parameter 1", "result")
    ]


def test_no_call_has_two_rows():
    assert [name for name, count in Counter(row.name for row in read_rows()).items() if count > 1] == []


def test_coverage_page_lists_the_rows():
    assert PAGE.read_text() == expected_page(), "run scripts/list-calls"
