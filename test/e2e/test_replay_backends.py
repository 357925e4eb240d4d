"""What replay asks of the CUDA and HIP drivers and of the run-time compilers, for builds that the tests describe."""

import ctypes.util
import json
import re
import shutil

import pytest
from harness import BUILD, require, run

PROGRAMS = BUILD / "test/programs/replay"
MODULE = {"kind": "module", "inputs": [{"kind": "image", "text": "code"}]}
FIRST = {"start": 0x7000_0000, "size": 4096}
UNALIGNED = {"start": 0x8000_0010, "size": 100}
LAUNCH = {"grid": [2, 3, 4], "block": [5, 6, 7], "arguments": [[FIRST], [{**FIRST, "at": 0x40}, 0x99, UNALIGNED]]}
PTX_HEADER = ".version 7.0\n.target sm_80\n.address_size 64\n"
CALLER = PTX_HEADER + ".extern .func helper();\n.visible .entry start() { call helper; ret; }\n"
HELPER = PTX_HEADER + ".visible .func helper() { ret; }\n"
COMPILED = '#include "named.h"\n#include "found.h"\n__global__ void fill(int *out) { *out = NAMED + FOUND + GIVEN; }\n'


@pytest.fixture
def replay(tmp_path):
    """Gives the build's result, its launches' results, and the lines that the witness driver wrote."""

    def replay_described(**described):
        witness = tmp_path / "witness"
        witness.write_text("")
        # The real compilers load the driver if they find one, and want more of it than the witness has.
        driver = {"LD_LIBRARY_PATH": PROGRAMS} if described.get("api") in ("cuda", "hip") else {}
        result = run([PROGRAMS / "described", json.dumps(described)], {**driver, "WITNESS": witness})
        assert result.returncode == 0, result.stderr
        document = json.loads(result.stdout)
        return document["builds"][0], document["launches"], witness.read_text().splitlines()

    return replay_described


def require_toolkit(library):
    """The compilers come with the whole toolkit, which set-up does not install."""
    if not ctypes.util.find_library(library):
        pytest.skip(f"needs lib{library}")


@pytest.mark.parametrize("api", ["cuda", "hip"])
@pytest.mark.parametrize(("cooperative", "call"), [(0, "launch"), (1, "cooperative")])
def test_pointers_in_structures_keep_their_aliasing_offset_and_alignment(replay, api, cooperative, call):
    build, launches, calls = replay(api=api, **MODULE, launch={**LAUNCH, "cooperative": cooperative})
    assert (build["replayed"], launches[0]["result"]) == ("ok", "ran")
    assert calls == [
        "load code",
        "allocate 4096",
        "fill 0x100000000 0 4096",
        "allocate 116",
        "fill 0x200000000 0 116",
        f"{call} 2,3,4 5,6,7 0",
        "arguments 0x100000000 {0x100000040 0x99 0x200000010}",
    ]


def test_large_shared_memory_and_clusters_are_opted_in_to(replay):
    launch = {**LAUNCH, "shared": 100_000, "cluster": [2, 3, 2], "cooperative": 1}
    *_, calls = replay(api="cuda", **MODULE, launch=launch)
    assert calls[-6:-1] == [
        "set 8 100000",
        "set 14 1",
        "attribute 4 2,3,2",
        "attribute 2 1,0,0",
        "extended 2,3,4 5,6,7 100000",
    ]


@pytest.mark.parametrize(
    ("change", "reason"),
    [({"grid": [2**32 + 1, 1, 1]}, "out of range"), ({"arguments": [[{**FIRST, "size": 2**62}]]}, "too large")],
)
def test_an_impossible_launch_never_reaches_the_driver(replay, change, reason):
    _, (launch,), calls = replay(api="cuda", **MODULE, launch={**LAUNCH, **change})
    assert launch["result"] == "skipped"
    assert reason in launch["reason"]
    assert not [call for call in calls if call.startswith("launch")]


def test_a_link_gets_its_inputs_and_its_numeric_options_but_no_recorded_pointer(replay):
    registers, symbol_names = {"option": 0, "value": 32}, {"option": 17, "value": 0x7FFF_0000}
    inputs = [{"kind": "image", "type": 1, "name": "a.ptx", "text": "ptx"}, {"type": 3, "name": "b.o", "text": "elf"}]
    build, _, calls = replay(api="cuda", kind="link", inputs=inputs, jit_options=[registers, symbol_names])
    assert (build["replayed"], build["log"]) == ("ok", "the driver's log")
    assert calls == ["option 0 32", "add 1 ptx 4 a.ptx", "add 3 elf 3 b.o", "complete"]


def test_an_image_is_read_from_its_library_only_if_the_build_id_matches(replay, tmp_path):
    require(shutil.which("readelf"), "readelf")
    library, contents = tmp_path / "libsolver.so", (PROGRAMS / "libcuda.so.1").read_bytes()
    library.write_bytes(contents + HELPER.encode())
    build_id = re.search(r"Build ID: (\w+)", run(["readelf", "-n", library], {"LC_ALL": "C"}).stdout)[1]
    image = {
        "kind": "image",
        "library": str(library),
        "build_id": build_id,
        "offset": len(contents),
        "size": len(HELPER),
    }

    build, _, calls = replay(api="cuda", kind="module", inputs=[image])
    assert build["replayed"] == "ok"
    assert "\n".join(calls) == f"load {HELPER}"

    for change, reason in [
        ({"build_id": "00" + build_id}, "another build id"),
        ({"build_id": None}, "no build id"),
        ({"library": str(tmp_path / "gone.so")}, "No such file"),
        ({"library": str(tmp_path)}, "not a plain file"),
        ({"size": 2**60}, "no such image"),
        ({"offset": 0}, "no such image"),
    ]:
        build, _, calls = replay(api="cuda", kind="module", inputs=[{**image, **change}])
        assert (build["replayed"], calls) == ("skipped", [])
        assert reason in build["reason"]


def test_a_command_from_a_trace_is_never_run(replay, tmp_path):
    build, *_ = replay(kind="child", options=["touch", str(tmp_path / "ran")])
    assert build["replayed"] == "skipped"
    assert "never runs a command" in build["reason"]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("include", [["-I/gone/a folder"], ["-I", "/gone/a folder"], ["--include-path=/gone/a folder"]])
def test_nvrtc_compiles_with_named_headers_files_and_options(replay, include):
    require_toolkit("nvrtc")
    inputs = [
        {"name": "fill.cu", "text": COMPILED},
        {"kind": "header", "name": "named.h", "text": "#define NAMED 1\n"},
        {"kind": "file", "name": "/gone/a folder/found.h", "text": "#define FOUND 2\n"},
    ]
    build, *_ = replay(api="nvrtc", kind="compile", inputs=inputs, options=[*include, "-DGIVEN=3"])
    assert build["replayed"] == "ok", build
    build, *_ = replay(api="nvrtc", kind="compile", inputs=inputs, options=include)
    assert build["replayed"] == "failed"
    assert "fill.cu(3)" in build["log"] and "GIVEN" in build["log"]


def test_nvjitlink_links_and_names_what_is_missing(replay):
    require_toolkit("nvJitLink")
    inputs = [{"kind": "image", "type": 2, "name": "part.ptx", "text": text} for text in (CALLER, HELPER)]
    build, *_ = replay(api="nvjitlink", kind="link", inputs=inputs, options=["-arch=sm_80"])
    assert build["replayed"] == "ok", build
    build, *_ = replay(api="nvjitlink", kind="link", inputs=inputs[:1], options=["-arch=sm_80"])
    assert build["replayed"] == "failed"
    assert "helper" in build["log"]
