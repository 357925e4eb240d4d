"""Programs that fail on NVIDIA's drivers, and the cause that each verdict must name."""

import re

import pytest
from harness.cuda import PROGRAMS, PTX, ROUTES, assert_diagnosed, edited_ptx, image, scenario

# A library loads whatever is wrong with its code, and the first look-up in it fails.
FAILING_CALLS = {"module": "cuModuleLoadData", "module-file": "cuModuleLoad", "library": "cuLibraryGetKernel"}
BAD_LINE = "frobnicate.f32 %value, %value, %factor, %bias;"


def trace_failed_load(driver, loader, path, code, **options):
    return driver.trace(scenario(loader, path), f"{FAILING_CALLS[loader]}: {code}\n", 1, **options)


@pytest.fixture
def bad_ptx(tmp_path):
    """The file, and the number of its bad line."""
    path = edited_ptx(tmp_path, "fma.rn", "frobnicate")
    return path, [line.strip() for line in path.read_text().splitlines()].index(BAD_LINE) + 1


def test_no_nvvm(driver):
    result = driver.trace([PROGRAMS / "opencl"], "log: []\nclBuildProgram: -11\n", 1, without="libnvidia-nvvm*")
    assert_diagnosed(result, "driver-companion-missing", r"libnvidia-nvvm\.so\.4", "libnvidia-opencl", "clBuildProgram")


def test_no_jit_compiler_for_opencl(driver):
    result = driver.trace([PROGRAMS / "opencl"], "clCreateContext: 221\n", 1, without="libnvidia-ptxjitcompiler*")
    assert_diagnosed(result, "driver-companion-missing", r"libnvidia-ptxjitcompiler\.so\.1", "clCreateContext")


@pytest.mark.parametrize("loader", ["module", "library"])
def test_no_jit_compiler(driver, loader):
    result = trace_failed_load(driver, loader, PTX, 221, without="libnvidia-ptxjitcompiler*")
    assert_diagnosed(result, "driver-companion-missing", r"libnvidia-ptxjitcompiler\.so\.1", "_75", driver.target)


def test_no_jit_compiler_twice(driver):
    prints = "cuModuleLoadData: 221\ncuModuleLoadData: 999\n"
    result = driver.trace(scenario("module", PTX, PTX), prints, 1, without="libnvidia-ptxjitcompiler*")
    assert_diagnosed(result, "driver-companion-missing", r"libnvidia-ptxjitcompiler\.so\.1")


def test_missing_global(driver, tmp_path):
    other = edited_ptx(tmp_path, "scale_bias", "celsius")
    result = driver.trace(scenario("global", "celsius", PTX, other, route="dlsym"), "cuModuleGetGlobal: 500\n", 1)
    assert_diagnosed(result, "device-global-missing", "celsius", "cuModuleGetGlobal")


@pytest.mark.parametrize(("loader", "kind"), [("module", "cubin"), ("library", "fatbin")])
def test_wrong_architecture(driver, loader, kind):
    result = trace_failed_load(driver, loader, image(f"scale-{driver.wrong_target}.{kind}"), 209)
    assert_diagnosed(result, "gpu-arch-unsupported", driver.wrong_target, driver.target)


def test_ptx_for_a_newer_gpu(driver, tmp_path):
    if driver.device["architecture"] >= 120:
        pytest.skip("needs a GPU older than sm_120")
    path = edited_ptx(tmp_path, ".version 6.3\n.target sm_75", ".version 8.7\n.target sm_120")
    assert_diagnosed(trace_failed_load(driver, "module", path, 218), "gpu-arch-unsupported", "_120", driver.target)


@pytest.mark.parametrize("loader", ["module", "library"])
def test_too_new_ptx(driver, loader, tmp_path):
    result = trace_failed_load(driver, loader, edited_ptx(tmp_path, ".version 6.3", ".version 9.9"), 222)
    major, minor = divmod(driver.device["version"] // 10, 100)
    assert_diagnosed(result, "toolchain-newer-than-driver", r"9\.9", rf"{major}\.{minor}")


@pytest.mark.parametrize("loader", FAILING_CALLS)
def test_bad_ptx(driver, loader, bad_ptx):
    path, number = bad_ptx
    assert_diagnosed(trace_failed_load(driver, loader, path, 218), "build-error", re.escape(BAD_LINE), rf"\b{number}\b")


def test_bad_ptx_with_own_log(driver, bad_ptx):
    path, number = bad_ptx
    log = (
        f"ptxas application ptx input, line {number}; error   : Not a name of any known instruction: 'frobnicate'\n"
        "ptxas fatal   : Ptx assembly aborted due to errors"
    )
    result = driver.trace(scenario("module-log", path), f"cuModuleLoadDataEx: 218\nlog of {len(log)} bytes: {log}\n", 1)
    assert_diagnosed(result, "build-error", re.escape(BAD_LINE))


@pytest.mark.parametrize("route", ROUTES)
def test_host_pointer(driver, route):
    if driver.device["pageable_access"]:
        pytest.skip("this GPU can reach all host memory")
    result = driver.trace(scenario("host-memory", PTX, route=route), "cuCtxSynchronize: 700\ncuMemAlloc: 700\n", 1)
    assert_diagnosed(result, "host-pointer-as-device", "scale", "CUDA_ERROR_ILLEGAL_ADDRESS")
