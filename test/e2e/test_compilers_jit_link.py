"""Links by the real nvJitLink, which needs no GPU."""

import re

import pytest
from harness import problems, traced_like_untraced, words_of
from harness.compilers import PROGRAMS, builds_of, extracted, log_of, replayed, require_toolkit, trace_script
from harness.cuda import PTX, assert_diagnosed, assert_healthy

GOOD = PTX.read_bytes()
BAD = GOOD.replace(b"fma.rn", b"frobnicate")
CALLER = b".version 7.0\n.target sm_75\n.address_size 64\n.extern .func absent();\n.entry top() { call absent, (); }\n"


@pytest.fixture(autouse=True)
def toolkit():
    require_toolkit("libnvrtc", "libnvJitLink")


def test_a_linked_program_joins_two_compiles(tmp_path):
    result = traced_like_untraced([PROGRAMS / "linked"], tmp_path)
    assert_healthy(result)
    first, second, link = builds_of(result)
    assert [build["inputs"][0]["name"] for build in (first, second)] == ["twice.cu", "apply.cu"]
    assert re.fullmatch(r"__nvJitLinkComplete_\d+_\d", link["call"])
    assert (link["kind"], link["parts"], link["options"]) == ("link", [1, 2], ["-lto", "-arch=sm_80"])
    assert link["outputs"] == [{"size": int(result.stdout)}]
    replay = replayed(result)
    assert (replay["findings"], replay["counts"]["builds"], replay["counts"]["failed_builds"]) == ([], 3, 0)


def test_data_and_files_come_back(tmp_path):
    result = trace_script(
        tmp_path,
        f"""
        link = start_link(b"-arch=sm_80", b"-verbose")
        must(jit_link().nvJitLinkAddFile(link, JIT_LINK_PTX, {bytes(PTX)}))
        must(add_to_link(link, compile_source(b"__global__ void other() {{}}", b"-rdc=true"), None))
        open("taken", "wb").write(finish_link(link))
        """,
    )
    assert_healthy(result)
    link, files = builds_of(result)[1], extracted(result)
    assert (link["parts"], [item["name"] for item in link["inputs"]]) == ([1], [str(PTX), None])
    assert "registers" in log_of(link)
    assert files["build-2/image.ptx"] == GOOD
    assert files["build-2/output.cubin"] == (tmp_path / "taken").read_bytes()
    assert replayed(result)["findings"] == []


def test_bad_ptx_after_good(tmp_path):
    good = GOOD.replace(b"scale", b"other").replace(b"stamp", b"another") + b"// frobnicate"
    result = trace_script(
        tmp_path,
        f"""
        link = start_link(b"-arch=sm_80")
        must(add_to_link(link, {good}, b"good.ptx"))
        must(add_to_link(link, {BAD}, b"bad.ptx"))
        """,
    )
    assert_diagnosed(result, "build-error", r"bad\.ptx:\d+", r"\| +frobnicate\.f32", "NVJITLINK_ERROR_PTX_COMPILE")
    assert "frobnicate" in words_of(problems(replayed(result))[0])


def test_each_failure_has_only_its_own_log(tmp_path):
    result = trace_script(
        tmp_path,
        f"""
        link = start_link(b"-arch=sm_80")
        add_to_link(link, {BAD}, b"bad.ptx")
        must(add_to_link(link, {CALLER}, b"caller.ptx"))
        finish_link(link)
        """,
    )
    addition, link = (log_of(build) for build in builds_of(result))
    assert ("frobnicate" in addition, "frobnicate" in link) == (True, False)
    assert "Undefined reference to 'absent' in 'caller.ptx'" in link


def test_an_unknown_option(tmp_path):
    result = trace_script(tmp_path, "start_link(b'-arch=sm_80', b'-frobnicate')")
    assert_diagnosed(result, "build-option-invalid", "unrecognized option: -frobnicate")


@pytest.mark.parametrize("release", ["12_0", "12_9", "13_0", "13_9"])
def test_a_library_with_only_its_own_release_in_its_names(tmp_path, release):
    create = f"ctypes.CDLL('{PROGRAMS}/libreleases.so')['__nvJitLinkCreate_{release}']"
    result = trace_script(tmp_path, f"must({create}(byref(c_void_p()), 0, None))")
    assert_diagnosed(result, "build-option-invalid", f"unrecognized option in release {release}")


def test_null_arguments_get_the_same_codes(tmp_path):
    result = trace_script(
        tmp_path,
        """
        calls = jit_link()
        print(calls.nvJitLinkCreate(None, 0, None))
        print(calls.nvJitLinkCreate(byref(c_void_p(16)), 1, None))
        print(calls.nvJitLinkAddData(None, JIT_LINK_PTX, None, c_size_t(0), None))
        print(calls.nvJitLinkAddFile(None, JIT_LINK_PTX, None))
        print(calls.nvJitLinkComplete(None))
        print(calls.nvJitLinkGetLinkedCubin(None, None))
        print(calls.nvJitLinkDestroy(None))
        """,
    )
    assert result.returncode == 0
    assert [str(call["status"]) for call in result.calls()] == result.stdout.split()
