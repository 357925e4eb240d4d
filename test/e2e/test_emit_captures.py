"""Emitted programs of captured launches: they have the recorded memory, and check their outputs against it."""

import shutil
import struct

import pytest
from harness import BUILD, ROOT, hip, require, traced
from harness.compilers import toolkit_root
from harness.cuda import PTX, scenario
from harness.emit import assert_ends, emit
from programs.replay.scenario import KERNELS, Scenario

POINTERS = BUILD / "test/programs/pointers/cuda"
FAULT = "cuCtxSynchronize: 700\n"
SOURCE = """kernel void add(global int *first, global int *again, global int *other, global int *none, int count,
                local int *scratch)
{
    other[get_global_id(1) * 32 + get_global_id(0)] += first[0] + count;
}
kernel void shared(global int *start, global int *inside) { inside[get_global_id(0)] = start[0] + 6; }
kernel void parts(global int *later, global int *earlier) { later[get_global_id(0)] = earlier[0] + 6; }
"""


def captured(driver, choice, command, prints, status=0):
    driver.env["CLTRACE_CAPTURE"] = choice
    result = driver.trace(command, prints, status)
    del driver.env["CLTRACE_CAPTURE"]
    emitted = emit(result.trace, driver.scratch)
    assert "on captured inputs" in emitted.stdout
    return emitted


def faulting_walk(driver):
    """The bad pointer is two nodes down a list, so zeros would not fault."""
    if driver.device["pageable_access"]:
        pytest.skip("this GPU can reach all host memory")
    return captured(driver, "walk", [POINTERS, "host_planted", ROOT / "kernels"], FAULT, 1)


def test_outputs_are_compared_and_a_changed_source_differs(tmp_path):
    pocl = Scenario(tmp_path)
    trace = pocl.record(f"build={pocl.write('add.cl', SOURCE)}", "buffers=add", CLTRACE_CAPTURE="all")
    emitted = emit(trace, tmp_path)
    assert {name for name in emitted.files if "memory/" in name} == {
        "memory/0.before",
        "memory/1.before",
        "memory/1.after",
    }
    assert_ends(emitted.run(pocl.environment("there")), 0, "match: 2 of 2")

    (emitted.folder / "build-1/source.cl").write_text(SOURCE.replace("+ count", "+ count + 1"))
    result = emitted.run(pocl.environment("there"))
    assert_ends(result, 1, "differs: 1 of 2")
    assert "buffer of argument 2: 64 of 16384 bytes differ, the first at offset 160" in result.stdout
    assert struct.unpack_from("i", (emitted.folder / "memory/1.here").read_bytes(), 160) == (4099,)


def test_other_kinds_of_memory_match(tmp_path):
    pocl = Scenario(tmp_path)
    build = f"build={pocl.write('add.cl', SOURCE)}"
    for steps in ([build, "shared=shared"], [build, "parts=parts"], [f"build={KERNELS}", "images=checks_image"]):
        emitted = emit(pocl.record(*steps, CLTRACE_CAPTURE="all"), tmp_path)
        assert_ends(emitted.run(pocl.environment("there")), 0, "match: 1 of 1")


@pytest.mark.parametrize("words", [[], ["--relocate"]], ids=["recorded", "relocated"])
def test_pointers_in_device_memory_hold(driver, words):
    emitted = captured(driver, "walk", [POINTERS, "host_planted_and_replaced", ROOT / "kernels"], "done\n")
    result = emitted.run(driver.env, *words)
    assert_ends(result, 0, "match:")
    assert ("0 at their recorded addresses, 2" if words else "2 at their recorded addresses, 0") in result.stdout


def test_a_modules_global_is_restored(driver):
    emitted = captured(driver, "scale:2", scenario("launches", PTX), driver.last_value(launches=4))
    assert '.global = "scale_bias"' in emitted.code
    assert_ends(emitted.run(driver.env), 0, "match: 2 of 2")


def test_a_faulting_launch_faults_again(driver):
    result = faulting_walk(driver).run(driver.env)
    assert "it faulted with CUDA_ERROR_ILLEGAL_ADDRESS" in result.stdout
    assert_ends(result, 1, "cuCtxSynchronize failed with CUDA_ERROR_ILLEGAL_ADDRESS")


def test_compute_sanitizer_names_the_faulting_kernel(gpu):
    require(
        shutil.which("compute-sanitizer") or (toolkit_root() / "bin/compute-sanitizer").exists(), "compute-sanitizer"
    )
    result = faulting_walk(gpu).build().make("sanitize", env=gpu.env)
    assert result.returncode != 0
    assert "Invalid __global__ read" in result.stdout and "at walk" in result.stdout, result.stdout + result.stderr


def test_a_hip_launch_matches(tmp_path):
    result = traced(hip.scenario("healthy"), tmp_path, {**hip.fake_env(), "CLTRACE_CAPTURE": "scale:1"}, cwd=tmp_path)
    emitted = emit(result.trace, tmp_path, "--launch", "1")
    assert ".global" in emitted.code
    assert_ends(emitted.run(hip.fake_env()), 0, "match:")
