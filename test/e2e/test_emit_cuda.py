"""Emitted CUDA and HIP programs, and those of the run-time compilers."""

import re

import pytest
from harness import BUILD, ROOT, hip, report, report_json, traced, traced_like_untraced
from harness.compilers import PROGRAMS, require_toolkit, trace_on_driver, trace_script
from harness.cuda import PTX, edited_ptx, image, scenario
from harness.emit import assert_ends, emit

POINTERS = BUILD / "test/programs/pointers/cuda"
KERNEL = b'extern "C" __global__ void fill(int *at) { *at = NAMED + FOUND + GIVEN; }\n'


def test_memory_returns_at_its_recorded_address(driver):
    result = driver.trace(scenario("launches", PTX), driver.last_value(launches=4))
    emitted = emit(result.trace, driver.scratch).build()
    again = traced([emitted.folder / "reproducer"], driver.scratch, driver.env)
    assert_ends(again, 0, "ran:")
    assert "1 at their recorded addresses, 0 relocated" in again.stdout
    first, second = (next(call for call in run.calls() if "Launch" in call["name"]) for run in (result, again))
    for key in ("grid", "block", "arguments"):
        assert first["arguments"][key] == second["arguments"][key]

    moved = emitted.run(driver.env, "--relocate")
    assert_ends(moved, 0, "ran:")
    assert "0 at their recorded addresses, 1 relocated" in moved.stdout


def test_the_suspect_launch_is_chosen_among_thousands(driver):
    result = driver.trace([POINTERS, "null_argument", ROOT / "kernels"], "cuCtxSynchronize: 700\n", 1)
    emitted = emit(result.trace, driver.scratch)
    assert "launch 100 of scale" in emitted.stdout
    assert_ends(emitted.run(driver.env), 1, "cuCtxSynchronize failed with CUDA_ERROR_ILLEGAL_ADDRESS")


def test_memory_that_was_freed_is_not_made_again(driver):
    result = driver.trace([POINTERS, "stale_argument", ROOT / "kernels"], "cuCtxSynchronize: 700\n", 1)
    emitted = emit(result.trace, driver.scratch)
    assert "had been freed" in emitted.code
    assert_ends(emitted.run(driver.env), 1, "cuCtxSynchronize failed with CUDA_ERROR_ILLEGAL_ADDRESS")


@pytest.mark.parametrize(("loader", "call"), [("module", "cuModuleLoadData"), ("library", "cuLibraryGetKernel")])
def test_bad_ptx_fails_in_the_same_call(driver, loader, call):
    path = edited_ptx(driver.scratch, "fma.rn", "frobnicate")
    result = emit(driver.trace(scenario(loader, path), f"{call}: 218\n", 1).trace, driver.scratch).run(driver.env)
    assert_ends(result, 1, rf"{call}\w* failed with CUDA_ERROR_INVALID_PTX")
    assert loader == "library" or "frobnicate" in result.stdout


def test_a_missing_global_is_missing_again(driver):
    result = driver.trace(scenario("global", "celsius", PTX), "cuModuleGetGlobal: 500\n", 1)
    assert_ends(emit(result.trace, driver.scratch).run(driver.env), 1, "cuModuleGetGlobal failed .*NOT_FOUND")


def test_a_launch_from_a_fatbin(driver):
    result = driver.trace(scenario("library", image(f"scale-{driver.fitting_target}.fatbin")), driver.last_value())
    assert_ends(emit(result.trace, driver.scratch).run(driver.env), 0, "ran:")


def test_the_drivers_link_keeps_its_options(driver):
    bad = PTX.read_bytes().replace(b"fma.rn", b"frobnicate")
    text = f"must(DriverLink({{OPTIMIZATION_LEVEL: 2}}).add({bad}, b'bad.ptx'))"
    emitted = emit(trace_on_driver(driver, text, "failed: 218\n", 1).trace, driver.scratch)
    assert "CU_JIT_OPTIMIZATION_LEVEL, 2" in emitted.code
    assert_ends(emitted.run(driver.env), 1, "cuLinkAddData failed with CUDA_ERROR_INVALID_PTX")


def test_clusters_cooperation_and_large_shared_memory(driver):
    if driver.device["architecture"] < 90:
        pytest.skip("needs a GPU with clusters")
    code = b".version 7.8\n.target sm_90\n.address_size 64\n.visible .entry idle() { ret; }\n"
    text = f"""
        import struct
        module, kernel = c_void_p(), c_void_p()
        must(driver("cuModuleLoadData")(byref(module), {code}))
        must(driver("cuModuleGetFunction")(byref(kernel), module, b"idle"))
        must(driver("cuFuncSetAttribute")(kernel, 8, 100_000))
        attributes = create_string_buffer(struct.pack("II3I52x", 4, 0, 2, 1, 1) + struct.pack("III60x", 2, 0, 1))
        shape = struct.pack("7IPPI4x", 4, 1, 1, 32, 1, 1, 100_000, 0, ctypes.addressof(attributes), 2)
        must(driver("cuLaunchKernelEx")(shape, kernel, None, None))
        must(driver("cuCtxSynchronize")())
        """
    result = trace_on_driver(driver, text, "")
    again = traced([emit(result.trace, driver.scratch).build().folder / "reproducer"], driver.scratch, driver.env)
    assert_ends(again, 0, "ran:")
    first, second = (next(call for call in run.calls() if "Launch" in call["name"]) for run in (result, again))
    assert first["arguments"]["cluster"] == "[2, 1, 1]"
    assert {**first["arguments"], "kernel": 0} == {**second["arguments"], "kernel": 0}


def test_a_long_name_is_shortened_only_for_people(fake_driver):
    name = "_ZN2at4fillI" + "y" * 20 + "EEvv"
    code = f".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry {name}() {{ ret; }}\n".encode()
    text = f"""
        module, kernel = c_void_p(), c_void_p()
        must(driver("cuModuleLoadData")(byref(module), {code}))
        must(driver("cuModuleGetFunction")(byref(kernel), module, {name.encode()}))
        must(driver("cuLaunchKernel")(kernel, 1, 1, 1, 1, 1, 1, 0, None, None, None))
        """
    emitted = emit(trace_on_driver(fake_driver, text, "").trace, fake_driver.scratch)
    assert "launch 1 of at::fill..., on" in emitted.stdout
    assert_ends(emitted.run(fake_driver.env), 0, "ran:")


def test_nvrtc_gets_its_headers_files_options_and_name_expressions(tmp_path):
    require_toolkit("libnvrtc")
    header = tmp_path / "a folder/found.h"
    header.parent.mkdir()
    header.write_text("#define FOUND 2\n")
    source = b'#include "named.h"\n#include <found.h>\n' + KERNEL
    options = f"b'-I{header.parent}', b'-DGIVEN=3', headers={{b'named.h': b'#define NAMED 1'}}"
    result = trace_script(tmp_path, f"compile_source({source}, {options}, expressions=[b'absent'])")
    header.unlink()
    again = emit(result.trace, tmp_path).run()
    assert_ends(again, 1, "nvrtcCompileProgram failed with NVRTC_ERROR_COMPILATION")
    assert re.findall(r"error: (.*)", again.stdout)[0] == 'identifier "absent" is undefined'


def test_a_link_and_a_compile_that_it_took_are_emitted_apart(tmp_path):
    require_toolkit("libnvrtc", "libnvJitLink")
    trace = traced([PROGRAMS / "linked"], tmp_path).trace
    assert_ends(emit(trace, tmp_path, "--build", "3").run(), 0, "ok:")
    assert "-DEDITED" in emit(trace, tmp_path, "--build", "1", "--options", "-DEDITED").code


def test_an_edit_that_the_program_would_lack_is_refused(fake_driver):
    require_toolkit("libnvrtc")
    source = b'extern "C" __global__ void fill() {}'
    text = f"load(compile_source({source}, b'--no-cache'), b'fill')"
    trace = trace_on_driver(fake_driver, text, "loaded\n").trace
    result = report("replay", "--emit", fake_driver.scratch / "none", "--build", "2", "--options", "-G", trace)
    assert (result.returncode, "the edit is to build 1" in result.stderr) == (2, True), result.stderr


def test_nvjitlink_names_what_is_missing(tmp_path):
    require_toolkit("libnvJitLink")
    code = b".version 7.0\n.target sm_75\n.address_size 64\n.extern .func absent();\n.entry top() { call absent, (); }"
    text = f"link = start_link(b'-arch=sm_80')\nadd_to_link(link, {code}, b'top.ptx')\nfinish_link(link)"
    result = emit(trace_script(tmp_path, text).trace, tmp_path).run()
    assert_ends(result, 1, "nvJitLinkComplete failed")
    assert "absent" in result.stdout


def test_a_hip_launch_gets_its_arguments(tmp_path):
    result = hip.on_fake("launch", tmp_path)
    emitted = emit(result.trace, tmp_path).build()
    again = traced([emitted.folder / "reproducer"], tmp_path, hip.fake_env())
    assert_ends(again, 0, "ran:")
    first, second = (next(call for call in run.calls() if "Launch" in call["name"]) for run in (result, again))
    assert [first["arguments"][key] for key in ("grid", "block")] == [
        second["arguments"][key] for key in ("grid", "block")
    ]
    assert report_json(again.folder)["findings"] == []


def test_a_hip_bundle_lacks_the_target_again(tmp_path):
    result = hip.on_fake("launch", tmp_path, 1, targets="gfx1100")
    assert_ends(emit(result.trace, tmp_path).run(hip.fake_env(targets="gfx1100")), 1, r"hipModule\w+ failed")


def test_hiprtc_shows_the_same_error(tmp_path):
    hip.require_hip()
    (tmp_path / "twice.hip").write_text("__global__ void twice(int *at) { *at = missing; }\n")
    result = traced_like_untraced([hip.PROGRAMS / "compile", tmp_path / "twice.hip"], tmp_path)
    again = emit(result.trace, tmp_path).run()
    assert_ends(again, 1, "hiprtcCompileProgram failed")
    assert "undeclared identifier 'missing'" in again.stdout
