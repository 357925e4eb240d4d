"""cltrace-report doctor. The fake drivers run no kernel, so to the doctor they are devices that compute wrongly."""

import re
import shutil
from pathlib import Path

import pytest
from harness import BUILD, REPORT, problems, report, report_json, run, unless_sanitized, words_of
from harness.cuda import FAKE_FOLDER, hiding, real_folder, searching_first
from harness.hip import fake_env, require_hip, require_no_amd_gpu
from harness.opencl import Pocl

PROGRAMS = BUILD / "test/programs/launcher"
pytestmark = unless_sanitized("a probe is the tool under the shim, and a process has room for one sanitizer")


def probes(examination, api):
    return [(probe["input"], probe["result"]) for probe in examination["probes"] if probe["api"] == api]


def ids(findings):
    return [finding["id"] for finding in findings]


def finding_of(examination, cause):
    (finding,) = [finding for finding in examination["findings"] if finding["id"] == cause]
    return finding


@pytest.fixture
def pocl(tmp_path):
    if real_folder() or Path("/dev/nvidiactl").exists():
        pytest.skip("needs a machine with no NVIDIA driver")
    require_no_amd_gpu()
    return Pocl(tmp_path)


def test_healthy_machine_gets_only_notes_on_what_it_lacks(pocl):
    kept = pocl.scratch / "kept.cltrace"
    settings = {"CLTRACE_KEEP": "failed", "CLTRACE_OUTPUT": "/nowhere/x"}
    examination = report_json("doctor", "-o", kept, env={**pocl.env, **settings})
    assert [probes(examination, api) for api in ("OpenCL", "CUDA", "HIP")] == [
        [("source", "passed")],
        [("ptx", "skipped")],
        [("source", "skipped")],
    ]
    assert problems(examination) == []
    assert "CUDA is not installed" in [finding["title"] for finding in examination["findings"]]
    assert (examination["complete"], examination["counts"]["launches"]) == (True, 1)
    assert report_json(kept)["counts"] == examination["counts"]
    assert list(pocl.scratch.glob("cltrace-*")) == []


def test_every_device_is_probed(pocl):
    result = report("doctor", env={**pocl.env, "POCL_DEVICES": "pthread basic"})
    assert result.returncode == 0
    assert "passed       OpenCL on device 1, " in result.stdout and result.stdout.endswith("2 of 2 probes passed\n")


def test_machine_with_no_device(pocl):
    (pocl.scratch / "vendors/pocl.icd").unlink()
    folder = Path(re.search(r"libpocl\.so\.2 .*=> (\S+)", run(["/sbin/ldconfig", "-p"]).stdout)[1]).parent.resolve()
    result = run([*hiding(folder, "libpocl*", pocl.scratch), REPORT, "doctor"], pocl.env)
    assert result.returncode == 0 and result.stdout.endswith("no OpenCL, CUDA or HIP device to probe\n")
    assert "OpenCL's loader is installed, but no driver" in result.stdout


def test_only_driver_is_not_registered(pocl):
    (pocl.scratch / "vendors/pocl.icd").unlink()
    assert ids(problems(report_json("doctor", env=pocl.env))) == ["icd-not-registered"]


def test_nvidia_driver_is_probed_though_another_is_the_only_one_registered(pocl):
    examination = report_json("doctor", env={**pocl.env, **searching_first(FAKE_FOLDER)})
    assert probes(examination, "OpenCL") == [("source", "passed"), ("source", "wrong-result")]
    assert finding_of(examination, "icd-not-registered")["severity"] == "note"


def test_library_that_is_there_and_broken_is_not_called_absent(pocl):
    library = pocl.file("broken/libcuda.so.1", "cut short")
    examination = report_json("doctor", env={**pocl.env, **searching_first(library.parent)})
    assert probes(examination, "CUDA") == [("ptx", "failed")]
    assert ids(problems(examination)) == ["driver-load-failed"]
    assert str(library) in words_of(examination["findings"][0])


def test_hidden_devices_are_an_error(driver):
    examination = report_json("doctor", env={**driver.env, "CUDA_VISIBLE_DEVICES": ""})
    assert probes(examination, "CUDA") == [("ptx", "failed")]
    assert examination["findings"][0]["id"] == "device-hidden" and examination["findings"][0]["severity"] == "error"


def test_hung_probe_is_stopped_and_the_rest_go_on(pocl):
    (pocl.scratch / "vendors/pocl.icd").unlink()
    examination = report_json("doctor", "--timeout=3", env={**pocl.env, **searching_first(PROGRAMS / "hung")})
    assert probes(examination, "CUDA") == [("ptx", "timeout")] and probes(examination, "HIP") != []
    words = words_of(finding_of(examination, "crash-in-call"))
    assert "cuInit" in words and "waiting for the device" in words


def test_wrong_results(fake_driver):
    examination = report_json("doctor", env=fake_driver.env)
    assert probes(examination, "CUDA") == [("ptx", "wrong-result"), ("source", "wrong-result")]
    assert set(ids(problems(examination))) == {"wrong-result"}


def test_hip_devices_are_listed(pocl):
    require_hip()
    (pocl.scratch / "vendors/pocl.icd").unlink()
    examination = report_json("doctor", env={**pocl.env, **fake_env(targets="gfx90a,gfx1030")})
    assert len([probe for probe in examination["probes"] if probe["api"] == "HIP" and probe["device"]]) == 2


@pytest.mark.parametrize(
    ("library", "is_registered"),
    [("libnvidia-nvvm", True), ("libnvidia-nvvm", False), ("libnvidia-ptxjitcompiler", True)],
)
def test_hidden_companion_is_found(driver, library, is_registered):
    prefix, env = driver.hide(f"{library}*")
    env = {**env, "CUDA_CACHE_DISABLE": None}
    if not is_registered:
        (driver.scratch / "vendors/nvidia.icd").unlink()
        env["OCL_ICD_FILENAMES"] = None
    result = run([*prefix, REPORT, "doctor"], env)
    title = result.stdout.partition("\n")[0]
    assert result.returncode == 1
    assert title.startswith("error[driver-companion-missing]") and library in title, result.stdout


@pytest.mark.parametrize("is_registered", [True, False])
def test_healthy_gpu(gpu, is_registered):
    examination = report_json("doctor", env=gpu.env if is_registered else {})
    assert problems(examination) == []
    assert set(probes(examination, "CUDA")) == {("ptx", "passed"), ("source", "passed")}
    assert ("source", "passed") in probes(examination, "OpenCL")


def test_bad_usage(tmp_path):
    assert "reads no trace" in report("doctor", "app.cltrace").stderr
    assert "--timeout needs" in report("doctor", "--timeout=0").stderr
    result = run([shutil.copy(REPORT, tmp_path), "doctor"])
    assert result.returncode == 2 and "cannot find libcltrace.so" in result.stderr
