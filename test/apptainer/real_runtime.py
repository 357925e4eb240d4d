"""`make test-apptainer`: a real Apptainer container, with the fake NVIDIA driver bound in as --nv would bind it."""

import shutil
import signal

import pytest
from harness import LAUNCHER, REPORT, SHIM, report, report_json, require, run, words_of
from harness.container import make_root
from harness.cuda import FAKE_FOLDER

EXEC = ["apptainer", "--silent", "exec", "--userns"]
OPENCL, NVVM = "libnvidia-opencl.so.1", "libnvidia-nvvm.so.4"


def binding(*files):
    return ["--bind", ",".join(f"{file}:/.singularity.d/libs/{file.name}" for file in files)]


def driver(*names):
    return binding(*(FAKE_FOLDER / name for name in (*names, "libnvidia-ptxjitcompiler.so.1")))


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    require(shutil.which("apptainer"), "apptainer on PATH")
    folder = tmp_path_factory.mktemp("image")
    result = run(["apptainer", "build", folder / "image.sif", make_root(folder / "root")])
    assert result.returncode == 0, result.stderr
    return folder / "image.sif"


def test_missing_driver_library_is_named_after_the_image_is_gone(image, tmp_path):
    copy = shutil.copy(image, tmp_path)
    good, bad = tmp_path / "good.cltrace", tmp_path / "bad.cltrace"
    assert run([LAUNCHER, "-o", good, *EXEC, "--cleanenv", *driver(OPENCL, NVVM), copy, "app"]).returncode == 0
    result = run([LAUNCHER, "-o", bad, *EXEC, "--cleanenv", *driver(OPENCL), copy, "app"])
    assert result.returncode == 1 and "error[driver-companion-missing]" in result.stderr
    (tmp_path / image.name).unlink()

    finding = report_json(bad)["findings"][0]
    assert finding["id"] == "driver-companion-missing"
    assert all(word in words_of(finding) for word in (NVVM, "Apptainer", "nvliblist.conf"))
    assert report("diff", good, bad).stdout.startswith(f"library-missing: {NVVM} could not be loaded")

    (tmp_path / "vendors").mkdir()
    (tmp_path / "vendors/nvidia.icd").write_text(OPENCL)
    host = {"LD_LIBRARY_PATH": FAKE_FOLDER, "OCL_ICD_VENDORS": tmp_path / "vendors"}
    assert run([LAUNCHER, "-o", tmp_path / "host.cltrace", image.parent / "root/bin/app"], host).returncode == 0
    assert report_json("diff", tmp_path / "host.cltrace", bad)["differences"][0]["subject"] == NVVM


@pytest.mark.parametrize("option", ["--contain", "--containall", "--writable-tmpfs", "--compat"])
def test_trace_comes_out_of_any_isolation(image, tmp_path, option):
    command = [LAUNCHER, *EXEC, option, *driver(OPENCL, NVVM), image, "sh", "-c", "app; app"]
    assert run(command, cwd=tmp_path).returncode == 0
    (trace,) = tmp_path.iterdir()
    assert report_json(trace)["counts"]["launches"] == 2


def test_signal_in_the_container_ends_the_launcher(image, tmp_path):
    command = [LAUNCHER, *EXEC, *driver(OPENCL, NVVM), image, "sh", "-c", "app; kill $$"]
    assert run(command, cwd=tmp_path).returncode in (-signal.SIGTERM, 128 + signal.SIGTERM)


def test_container_that_does_not_start(tmp_path):
    result = run([LAUNCHER, *EXEC, "absent.sif", "app"], cwd=tmp_path)
    assert result.returncode == 255 and "could not start the container" in result.stderr


def test_doctor_in_the_container(image):
    tools = binding(REPORT, SHIM)
    result = run([*EXEC, *tools, *driver(OPENCL), image, "/.singularity.d/libs/cltrace-report", "doctor"])
    assert result.stdout.startswith("error[driver-companion-missing]"), result.stdout + result.stderr


@pytest.mark.parametrize(
    ("option", "folder", "is_lost"),
    [("--writable-tmpfs", "/etc", True), ("--contain", "/tmp", True), ("--contain", "/volume", False)],
)
def test_shim_says_when_its_trace_will_go_with_the_container(image, tmp_path, option, folder, is_lost):
    script = f"CLTRACE_OUTPUT={folder} LD_PRELOAD=libcltrace.so app"
    binds = [*binding(SHIM), "--bind", f"{tmp_path}:/volume"]
    said = run([*EXEC, option, *binds, image, "sh", "-c", script]).stderr
    assert f"cltrace: recording to {folder}/" in said and ("throw-away layer" in said) == is_lost
