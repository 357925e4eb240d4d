"""Programs that work on NVIDIA's drivers, most of them after something that looks like a cause of failure."""

import signal

import pytest
from harness import traced
from harness.cuda import PROGRAMS, PTX, ROUTES, assert_healthy, edited_ptx, image, scenario


@pytest.mark.parametrize("route", ROUTES)
def test_healthy(driver, route):
    result = driver.trace(scenario("launches", PTX, route=route), driver.last_value(launches=4))
    verdict = result.verdict()
    assert_healthy(result)
    assert verdict["complete"]
    assert verdict["counts"] == {"processes": 1, "builds": 1, "failed_builds": 0, "launches": 4, "dropped_events": 0}


def test_second_name_of_nvvm(driver):
    assert_healthy(driver.trace([PROGRAMS / "opencl"], driver.last_value(), without="libnvidia-nvvm.so.4"))


def test_cubin_without_jit_compiler(driver):
    command = scenario("module", image(f"scale-{driver.fitting_target}.cubin"))
    assert_healthy(driver.trace(command, driver.last_value(), without="libnvidia-ptxjitcompiler*"))


def trace_recovery(driver, rejected, code):
    return driver.trace(scenario("module", rejected, PTX), f"cuModuleLoadData: {code}\n" + driver.last_value())


def test_rejected_candidate(driver, tmp_path):
    assert_healthy(trace_recovery(driver, edited_ptx(tmp_path, "fma.rn", "frobnicate"), 218))


def test_damaged_binary_then_source(driver, tmp_path):
    damaged = tmp_path / "cached.cubin"
    damaged.write_text("neither PTX nor a binary")
    assert_healthy(trace_recovery(driver, damaged, 200))


def test_wrong_cubin_then_ptx(driver):
    assert_healthy(trace_recovery(driver, image(f"scale-{driver.wrong_target}.cubin"), 209))


def test_ptx_fallback_in_fatbin(driver):
    assert_healthy(driver.trace(scenario("library", image("scale-fallback.fatbin")), driver.last_value()))


def test_too_new_ptx_beside_fitting_cubin(driver):
    assert driver.fitting_target
    assert_healthy(driver.trace(scenario("library", image("scale-future-ptx.fatbin")), driver.last_value()))


def test_unused_library_for_another_gpu(driver):
    command = scenario("unused-library", image(f"scale-{driver.wrong_target}.fatbin"), PTX)
    assert_healthy(driver.trace(command, driver.last_value()))


def test_search_through_modules(driver, tmp_path):
    command = scenario("search-modules", edited_ptx(tmp_path, "scale(", "other("), PTX)
    assert_healthy(driver.trace(command, "cuModuleGetFunction: 500\n" + driver.last_value()))


def test_optional_global(driver):
    command = scenario("optional-global", "verbosity", PTX)
    assert_healthy(driver.trace(command, "cuModuleGetGlobal: 500\n" + driver.last_value()))


def test_context_probe(driver):
    command = scenario("context-probe", PTX, route="dlsym")
    assert_healthy(driver.trace(command, "cuCtxGetDevice: 201\n" + driver.last_value()))


@pytest.mark.parametrize("kind", ["managed", "pinned", "registered"])
def test_shared_memory(driver, kind):
    assert_healthy(driver.trace(scenario("shared-memory", kind, PTX), driver.last_value()))


def test_pageable_access(fake_driver):
    fake_driver.env["FAKE_CUDA_PAGEABLE_ACCESS"] = "1"
    assert_healthy(fake_driver.trace(scenario("host-memory", PTX), ""))


def test_host_addresses_never_followed(driver):
    assert_healthy(driver.trace(scenario("unused-addresses", PTX), "stamped\n"))


def test_killed_between_calls(driver):
    result = driver.trace(scenario("killed", PTX), driver.last_value(), -signal.SIGKILL)
    assert_healthy(result)
    assert not result.verdict()["complete"]


def test_keep_failed_disregards_the_probe_for_a_context(driver):
    command, keep = scenario("context-probe", PTX), {**driver.env, "CLTRACE_KEEP": "failed"}
    assert traced(command, driver.scratch, driver.env).calls("--failed")
    assert traced(command, driver.scratch, keep).traces == []
