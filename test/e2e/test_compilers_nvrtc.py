"""Compiles by the real NVRTC, which needs no GPU."""

import json
import re

import pytest
from harness import problems, report, words_of
from harness.compilers import ENV, builds_of, extracted, log_of, replayed, require_toolkit, script, trace_script
from harness.cuda import assert_diagnosed, assert_healthy

KERNEL = b'extern "C" __global__ void fill(int *at)\n{\n    *at = 1;\n}\n'
BROKEN = KERNEL.replace(b"= 1", b"= missing")
BAD_LINE = r"\| +\*at = missing;"
TEMPLATE = b"template <class T> __global__ void fill(T *at)\n{\n    *at = T::one;\n}\n"
BYTE_ORDER_MARK = b"\xef\xbb\xbf"


@pytest.fixture(autouse=True)
def nvrtc():
    require_toolkit("libnvrtc")


def test_a_compile_keeps_its_inputs_and_the_output_that_was_taken(tmp_path):
    source = b'#include "math/one.h"\n' + KERNEL.replace(b"= 1", b"= ONE")
    headers = {b"math/one.h": b"#define ONE VALUE\n", b"empty.h": b""}
    code = f"compile_source({source}, b'-DVALUE=1', b'-arch=sm_80', headers={headers}, output='CUBIN')"
    result = trace_script(tmp_path, f"open('taken', 'wb').write({code})")
    assert_healthy(result)
    (build,) = builds_of(result)
    assert (build["kind"], build["call"], build["outcome"]) == ("compile", "nvrtcCompileProgram", "succeeded")
    assert [item["name"] for item in build["inputs"]] == ["main.cu", "math/one.h", "empty.h"]
    assert extracted(result) == {
        "build-1/source.cu": source,
        "build-1/headers/math/one.h": headers[b"math/one.h"],
        "build-1/headers/empty.h": b"",
        "build-1/options.txt": b"-DVALUE=1\n-arch=sm_80\n",
        "build-1/output.cubin": (tmp_path / "taken").read_bytes(),
    }
    assert replayed(result)["findings"] == []


@pytest.mark.parametrize(("name", "place"), [(b"dir/my kernel.cu", "dir/my kernel.cu:3"), (None, "line 3 of the")])
def test_an_error_is_shown_though_the_program_never_asked_for_the_log(tmp_path, name, place):
    result = trace_script(tmp_path, f"compile_source({BROKEN}, name={name})")
    assert_diagnosed(result, "build-error", place, BAD_LINE, '"missing" is undefined', "NVRTC_ERROR_COMPILATION")
    assert builds_of(result)[0]["site"]
    assert "missing" in words_of(problems(replayed(result))[0])


def test_an_error_in_a_named_header(tmp_path):
    headers = {b"other.h": b"\n\n\n", b"kernels/fill.h": BROKEN}
    result = trace_script(tmp_path, f"compile_source(b'\\n\\n#include <kernels/fill.h>', headers={headers})")
    assert_diagnosed(result, "build-error", r"kernels/fill\.h:3", BAD_LINE)


def test_a_warning_is_kept_and_is_no_problem(tmp_path):
    result = trace_script(tmp_path, f"compile_source({KERNEL.replace(b'*at = 1', b'int unused')})")
    assert_healthy(result)
    assert '"unused" was declared but never referenced' in log_of(builds_of(result)[0])


def test_an_unknown_option(tmp_path):
    result = trace_script(tmp_path, f"compile_source({KERNEL}, b'--frobnicate')")
    assert_diagnosed(result, "build-option-invalid", "unrecognized option --frobnicate")


def test_an_error_that_only_a_name_expression_brings_out(tmp_path):
    result = trace_script(tmp_path, f"compile_source({TEMPLATE}, expressions=[b'fill<int>'])")
    assert_diagnosed(result, "build-error", r"main\.cu:3", r"\| +\*at = T::one;")
    assert builds_of(result)[0]["name_expressions"] == ["fill<int>"]
    assert "main.cu" in words_of(problems(replayed(result))[0])


def test_an_error_in_a_name_expression(tmp_path):
    result = trace_script(tmp_path, f"compile_source({TEMPLATE}, expressions=[b'flil<int>'])")
    assert_diagnosed(result, "build-error", 'a name expression: identifier "flil" is undefined', "flil<int>")


@pytest.mark.parametrize(
    ("source", "line"),
    [
        (BROKEN.replace(b"\n", b"\r\n"), 3),
        (b"// caf\xe9\n" + BROKEN.replace(b"missing;", b"missing; // d\xe9j\xe0"), 4),
        (BROKEN.replace(b";\n}\n", b"; }"), 3),
        (b"// padding\n" * 200_000 + BROKEN, 200_003),
    ],
    ids=["crlf", "latin-1", "no-final-newline", "two-megabytes"],
)
def test_odd_sources_show_the_right_line_and_come_back_whole(tmp_path, source, line):
    (tmp_path / "source").write_bytes(source)
    result = trace_script(tmp_path, "compile_source(read('source'))")
    assert_diagnosed(result, "build-error", rf"main\.cu:{line}:", rf"{line} {BAD_LINE}")
    assert "\r" not in words_of(result.first_finding())
    assert extracted(result)["build-1/source.cu"] == source
    for command in ("builds", "log"):
        assert json.loads(report(command, "--json", result.folder).stdout)


def test_a_byte_order_mark_is_named_as_the_error(tmp_path):
    result = trace_script(tmp_path, f"compile_source({BYTE_ORDER_MARK + KERNEL})")
    assert_diagnosed(result, "build-error", r"main\.cu:1:", r'1 \| extern "C"', "byte order mark")
    assert extracted(result)["build-1/source.cu"] == BYTE_ORDER_MARK + KERNEL
    assert "unrecognized token" in log_of(builds_of(result)[0])


def test_the_compilers_own_look_at_the_driver_is_not_blamed(fake_driver):
    fake_driver.env.update(ENV, CUDA_VISIBLE_DEVICES="")
    result = fake_driver.trace(script(fake_driver.scratch, f"compile_source({BROKEN})"), "failed: 6\n", 1)
    assert_diagnosed(result, "build-error", BAD_LINE)
    assert "cuInit" not in words_of(result.first_finding())


def test_more_headers_than_a_plain_list_holds(tmp_path):
    result = trace_script(
        tmp_path,
        """
        headers = {b"a/rather/long/path/to/header-%d.h" % n: b"#define VALUE_%d\\n" % n for n in range(1500)}
        compile_source(b"#include <a/rather/long/path/to/header-1499.h>", headers=headers)
        """,
    )
    assert extracted(result)["build-1/headers/a/rather/long/path/to/header-1499.h"] == b"#define VALUE_1499\n"


def test_null_arguments_get_the_same_codes(tmp_path):
    result = trace_script(
        tmp_path,
        """
        calls, program = nvrtc(), c_void_p()
        print(calls.nvrtcCreateProgram(None, b"", None, 0, None, None))
        print(calls.nvrtcCreateProgram(byref(program), None, None, 0, None, None))
        print(calls.nvrtcCreateProgram(byref(program), b"", None, 2, None, None))
        print(calls.nvrtcCreateProgram(byref(program), b"", None, -1, None, None))
        print(calls.nvrtcCompileProgram(None, 0, None))
        print(calls.nvrtcAddNameExpression(None, None))
        print(calls.nvrtcGetPTX(None, None))
        print(calls.nvrtcDestroyProgram(None))
        must(calls.nvrtcCreateProgram(byref(program), b"", None, 0, None, None))
        print(calls.nvrtcCompileProgram(program, 1, None))
        print(calls.nvrtcCompileProgram(program, 1, strings([None])))
        print(calls.nvrtcGetPTX(program, None))
        """,
    )
    codes = re.findall(r"\d+", result.stdout)
    assert (result.returncode, len(codes)) == (0, 11)
    assert [str(call["status"]) for call in result.calls() if call["status"]] == codes
    assert replayed(result)["counts"]["builds"] > 0
