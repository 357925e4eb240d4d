"""Replay on NVIDIA's drivers, of OpenCL and CUDA traces."""

import pytest
from harness import problems
from harness.cuda import PROGRAMS, PTX, edited_ptx, image, scenario


def builds_of(replay):
    return [(build["recorded"], build["replayed"]) for build in replay["builds"]]


def assert_scale_ran_once(replay):
    launches = [(launch["kernel"], launch["inputs"], launch["result"]) for launch in replay["launches"]]
    assert launches == [("scale", "synthetic", "ran")]
    assert builds_of(replay) == [("ok", "ok")]
    assert problems(replay) == []


def test_replay_opencl(driver):
    assert_scale_ran_once(driver.replay(driver.trace([PROGRAMS / "opencl"], driver.last_value())))


def test_replay_ptx(driver):
    assert_scale_ran_once(driver.replay(driver.trace(scenario("launches", PTX), driver.last_value(launches=4))))


def test_replay_fatbin(driver):
    command = scenario("library", image(f"scale-{driver.fitting_target}.fatbin"))
    assert_scale_ran_once(driver.replay(driver.trace(command, driver.last_value())))


@pytest.mark.parametrize(
    ("command", "prints", "library"),
    [
        pytest.param([PROGRAMS / "opencl"], "log: []\nclBuildProgram: -11\n", "nvvm", id="nvvm"),
        pytest.param(scenario("module", PTX), "cuModuleLoadData: 221\n", "ptxjitcompiler", id="jit"),
    ],
)
def test_replay_with_library_restored(driver, command, prints, library):
    replay = driver.replay(driver.trace(command, prints, 1, without=f"libnvidia-{library}*"))
    assert builds_of(replay) == [("failed", "ok")]
    assert "environment-differs" in [finding["id"] for finding in replay["findings"]]


def test_replay_bad_ptx(driver, tmp_path):
    command = scenario("module", edited_ptx(tmp_path, "fma.rn", "frobnicate"))
    replay = driver.replay(driver.trace(command, "cuModuleLoadData: 218\n", 1))
    assert builds_of(replay) == [("failed", "failed")]
    assert "environment-differs" not in [finding["id"] for finding in replay["findings"]]
