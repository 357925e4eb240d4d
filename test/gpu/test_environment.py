"""NVIDIA's real driver on a machine that is set up wrongly. Mounts are private to each test."""

from pathlib import Path

import pytest
from harness import problems
from harness.cuda import PROGRAMS, made_by_nvcc, real_folder
from harness.environment import SEEK, assert_found, nodes, stub_libcuda

PROGRAMS_BY_ROUTE = {"driver": [SEEK, "cuda", "0"], "runtime": [PROGRAMS / "runtime-compute_75"]}
BIND = 'touch "/dev/$n" && mount --bind "$p" "/dev/$n"'
OPENCL = [SEEK, "opencl", "gpu"]


@pytest.fixture
def host(gpu, machine):
    machine.env.update(gpu.env, LD_LIBRARY_PATH=real_folder())
    return machine


@pytest.fixture(params=PROGRAMS_BY_ROUTE)
def program(request, host):
    made_by_nvcc(PROGRAMS_BY_ROUTE[request.param][0])
    return PROGRAMS_BY_ROUTE[request.param]


def nodes_but(pattern, instead=":"):
    """Leaves the real nodes in place, except those of a shell pattern, for each of which `instead` is run."""
    return (
        f'{nodes()} && for p in "$old"/nvidia* "$old"/urandom "$old"/zero; do n=${{p##*/}};'
        f' case $n in {pattern}) {instead};; *) test -d "$p" || {{ {BIND}; }};; esac; done'
    )


def test_a_healthy_machine(host, program):
    for result in (host.trace(program, nodes_but("none")), host.trace(OPENCL)):
        assert result.returncode == 0 and problems(result.verdict()) == []


def test_the_stub(host, program):
    stubs = host.scratch / "stubs"
    stubs.mkdir()
    (stubs / "libcuda.so.1").symlink_to(stub_libcuda())
    result = host.trace(program, LD_LIBRARY_PATH=f"{stubs}:{real_folder()}")
    assert problems(host.trace(OPENCL, LD_LIBRARY_PATH=f"{stubs}:{real_folder()}").verdict()) == []
    assert_found(result, "wrong-libcuda", "stub", f"take {stubs} out of LD_LIBRARY_PATH", "the driver's own is")


def test_the_compat_copy(host, program):
    compat = Path("/usr/local/cuda/compat")
    if not (compat / "libcuda.so.1").exists():
        pytest.skip("needs the toolkit's compat folder")
    result = host.trace(program, LD_LIBRARY_PATH=f"{compat}:{real_folder()}")
    if result.returncode == 0:
        assert problems(result.verdict()) == []
    else:
        assert_found(result, "wrong-libcuda", "the compat copy", "but the kernel module is", f"take {compat} out of")


@pytest.mark.parametrize("pattern", ["nvidia*", "nvidia[0-9]*", "nvidia-uvm"])
def test_an_absent_node(host, program, pattern):
    assert_found(host.trace(program, nodes_but(pattern)), "kernel-driver-not-ready", "/dev/nvidia")


@pytest.mark.parametrize("pattern", ["nvidiactl", "nvidia[0-9]*", "nvidia-uvm"])
def test_a_closed_node(host, pattern):
    result = host.seek("cuda 0", nodes_but(pattern, f'{BIND} && mount -o remount,bind,nodev "/dev/$n"'))
    assert_found(result, "access-denied", "Permission denied", "mounted nodev")


@pytest.mark.parametrize("setup", [[], ["mount -t tmpfs none /proc/driver"]], ids=["module", "no module"])
def test_a_list_of_devices_is_not_blamed_for_absent_nodes(host, setup):
    result = host.seek("cuda 0", nodes_but("nvidia*"), *setup, CUDA_VISIBLE_DEVICES="2,3")
    assert_found(result, "kernel-driver-not-ready", "/dev/nvidiactl")


def test_a_list_with_a_device_twice(host):
    assert_found(host.seek("cuda 0", CUDA_VISIBLE_DEVICES="0,0"), "device-hidden", "names one twice")


def test_a_limited_address_space(host):
    assert_found(host.seek("cuda 0", "ulimit -v 1048576"), "out-of-memory", "ulimit -v")


def test_opencl_without_its_nodes_or_with_no_visible_device(host):
    assert_found(host.trace(OPENCL, nodes_but("nvidia*")), "kernel-driver-not-ready", "OpenCL found no GPU")
    assert_found(host.trace(OPENCL, CUDA_VISIBLE_DEVICES=""), "device-hidden", "OpenCL found no device")


def test_opencl_unregistered(host):
    (host.vendors / "nvidia.icd").unlink()
    assert_found(host.trace(OPENCL, OCL_ICD_FILENAMES=None), "icd-not-registered", "libnvidia-opencl.so.1 is installed")


def test_a_folder_with_no_slash_at_its_end(host):
    """The toolkit's loader needs one, and ocl-icd does not."""
    result = host.trace(OPENCL, OCL_ICD_FILENAMES=None)
    if result.returncode != 0:
        assert_found(result, "icd-not-registered", f"OCL_ICD_VENDORS={host.vendors}/")
    assert host.trace(OPENCL, OCL_ICD_FILENAMES=None, OCL_ICD_VENDORS=f"{host.vendors}/").returncode == 0
