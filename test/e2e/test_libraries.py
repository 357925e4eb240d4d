"""Libraries that are absent, shadowed or too old, as the real loader meets them."""

import os
import shutil
import sys

import pytest
from harness import report, report_json, run, traced
from harness.causes import lines
from harness.cuda import FAKE_FOLDER, PROGRAMS, made_by_nvcc
from harness.environment import POCL, assert_found, assert_only_notes, require_no_nvidia_driver

OLD = "int join(void) { return 0; }"
NEW = OLD + " int join_12_4(void) { return 0; }"
USER = "int join_12_4(void); int solve(void) { return join_12_4(); }"


def test_the_cuda_runtime_with_no_driver(machine):
    require_no_nvidia_driver()
    result = machine.trace([made_by_nvcc(PROGRAMS / "runtime-sm_90")], LD_LIBRARY_PATH="/opt/a:/opt/b")
    assert result.stdout == "cudaMalloc: 35\n"
    assert_found(
        result, "driver-library-not-found", "libcuda.so.1 was not found", "looked in /opt/a, /opt/b, its cache"
    )


@pytest.mark.parametrize(
    ("variable", "fix"),
    [("APPTAINER_CONTAINER", "--nv"), ("KUBERNETES_SERVICE_HOST", "nvidia.com/gpu"), ("SLURM_JOB_ID", "--gres=gpu")],
)
def test_the_fix_fits_the_place(machine, variable, fix):
    require_no_nvidia_driver()
    assert_found(machine.seek("cuda 0", **{variable: "1"}), "driver-library-not-found", fix)


def test_a_driver_that_exists_under_another_name(machine):
    require_no_nvidia_driver()
    result = machine.seek("load libcuda.so", LD_LIBRARY_PATH=FAKE_FOLDER)
    assert_found(
        result, "driver-library-not-found", f"another name: {FAKE_FOLDER}/libcuda.so.", "link named libcuda.so"
    )


def test_another_version_is_not_offered_as_a_link(machine):
    other = machine.library("rocm/libamdhip64.so.98")
    words = assert_found(
        machine.seek("hip libamdhip64.so.99", LD_LIBRARY_PATH=other.parent),
        "driver-library-not-found",
        f"another version is there: {other}",
        "the release of ROCm that has libamdhip64.so.99",
    )
    assert "link" not in words


def test_a_driver_in_a_folder_that_is_not_searched(machine):
    library = machine.library("rocm/lib/libamdhip64.so.99")
    result = machine.seek(f"hip {library.name}", ROCM_PATH=machine.scratch / "rocm")
    assert_found(result, "driver-library-not-found", f"add {library.parent} to LD_LIBRARY_PATH")


def test_a_search_path_that_was_set_too_late(machine):
    require_no_nvidia_driver()
    result = machine.seek(f"set LD_LIBRARY_PATH={FAKE_FOLDER} cuda 0")
    assert_found(result, "driver-library-not-found", "after the process started", "before starting the program")


def test_an_extension_that_is_linked_to_an_absent_driver(machine):
    driver = machine.library("gone/libOpenCL.so.9")
    extension = machine.library("_extension.so", "", driver)
    driver.unlink()
    result = machine.trace([sys.executable, "-c", f"import ctypes; ctypes.CDLL('{extension}')"])
    assert_found(result, "driver-library-not-found", "_extension.so did not load: it needs libOpenCL.so.9")


def test_a_driver_that_a_container_build_left_empty(machine):
    (machine.scratch / "libcuda.so.1").touch()
    assert_found(machine.seek("cuda 0", LD_LIBRARY_PATH=machine.scratch), "driver-load-failed", "is an empty file")


def test_probes_that_a_program_outlives(machine):
    require_no_nvidia_driver()
    assert_only_notes(machine.seek("cuda 0 exit 0"), "driver-library-not-found")
    assert_only_notes(machine.seek("load libcuda.so cuda 0", LD_LIBRARY_PATH=FAKE_FOLDER))
    assert_only_notes(machine.seek("load libcudnn.so.99 cuda 0 exit 1", LD_LIBRARY_PATH=FAKE_FOLDER))
    assert_only_notes(machine.seek("cuda 0 load liboptional.so exit 1", LD_LIBRARY_PATH=FAKE_FOLDER))
    assert_only_notes(machine.seek("load libcudnn.so.99 exit 0"))


def test_a_toolkit_library_that_the_program_stops_at(machine):
    result = machine.seek("cuda 0 load libcudnn.so.99", LD_LIBRARY_PATH=FAKE_FOLDER)
    assert_found(result, "driver-library-not-found", "libcudnn.so.99 was not found")


def wheels(machine, versions=(None, None), path="-Wl,--enable-new-dtags,-rpath,$ORIGIN/../../nvjitlink/lib"):
    """A library of a wheel, the newer dependency that came with it, and an older one of a toolkit."""
    old = machine.library("toolkit/libnvJitLink.so.99", OLD, versions=versions[0])
    new = machine.library("site-packages/nvidia/nvjitlink/lib/libnvJitLink.so.99", NEW, versions=versions[1])
    return machine.library("site-packages/nvidia/cusparse/lib/libcusparse.so.99", USER, new, path), old, new


@pytest.mark.parametrize(
    ("versions", "lack"),
    [
        ((None, None), "join_12_4"),
        (("LINK_12 { *; };", "LINK_12 { *; };"), "join_12_4"),
        (("LINK_12.1 { *; };", "LINK_12.1 { join; }; LINK_12.4 { join_12_4; };"), "version LINK_12.4"),
    ],
    ids=["symbol", "versioned symbol", "version"],
)
def test_a_toolkit_on_the_search_path_shadows_a_wheel(machine, versions, lack):
    user, old, _ = wheels(machine, versions)
    assert_found(
        machine.seek(f"load {user}", LD_LIBRARY_PATH=f"/nowhere:{old.parent}"),
        "library-shadowed",
        f"{old} lacks {lack}",
        f"chosen by the entry {old.parent} of LD_LIBRARY_PATH",
        "nvjitlink/lib/libnvJitLink.so.99, in the RUNPATH of libcusparse.so.99, has",
        f"take {old.parent} out of LD_LIBRARY_PATH",
    )


def test_a_copy_that_was_loaded_earlier_shadows_every_path(machine):
    user, old, _ = wheels(machine)
    assert_found(machine.seek(f"load {old} load {user}"), "library-shadowed", "loaded already, by seek", "LD_PRELOAD=")
    assert_found(machine.seek(f"load {user}", LD_PRELOAD=old), "library-shadowed", f"take {old} out of LD_PRELOAD")


def test_an_rpath_shadows_the_search_path(machine):
    user, _, new = wheels(machine, path=f"-Wl,--disable-new-dtags,-rpath,{machine.scratch}/toolkit")
    result = machine.seek(f"load {user}", LD_LIBRARY_PATH=new.parent)
    assert_found(result, "library-shadowed", "chosen by the RPATH of libcusparse.so.99", f"LD_PRELOAD={new}")


def test_a_symbol_that_no_copy_has_is_not_shadowing(machine):
    user, old, new = wheels(machine, ("LINK_12 { *; };", "LINK_12 { *; };"))
    shutil.copy(old, new)
    assert_found(
        machine.seek(f"load {user}", LD_LIBRARY_PATH=old.parent), "driver-load-failed", f"{old} lacks join_12_4"
    )


def test_shadowing_that_costs_the_program_its_gpu_is_a_warning(machine):
    user, old, _ = wheels(machine)
    assert_found(
        machine.seek(f"load {user} exit 0", LD_LIBRARY_PATH=old.parent), "library-shadowed", severity="warning"
    )


def test_mixed_but_compatible_copies(machine):
    user, old, new = wheels(machine)
    shutil.copy(new, old)
    assert_only_notes(machine.seek(f"load {user} exit 1", LD_LIBRARY_PATH=old.parent))


def test_a_program_that_gets_round_the_older_copy(machine):
    user, old, new = wheels(machine)
    assert_only_notes(machine.seek(f"load {user} load {new} load {user} exit 1", LD_LIBRARY_PATH=old.parent))


def old_loader(machine):
    return machine.library("toolkit/libOpenCL.so.1", "int clGetPlatformIDs(void) { return 0; }")


def test_dlsym_misses_a_function_that_another_copy_has(machine):
    old = old_loader(machine)
    script = "import ctypes; ctypes.CDLL('libOpenCL.so.1').clSVMAlloc"
    result = machine.trace([sys.executable, "-c", script], LD_LIBRARY_PATH=old.parent)
    assert_found(result, "library-shadowed", f"{old} lacks clSVMAlloc", f"take {old.parent} out of")
    probe = "import ctypes; cl = ctypes.CDLL('libOpenCL.so.1'); hasattr(cl, 'clSVMAlloc'); cl.clGetPlatformIDs(); 1/0"
    assert_only_notes(machine.trace([sys.executable, "-c", probe], LD_LIBRARY_PATH=old.parent))


def test_lazy_binding_misses_a_function_that_another_copy_has(machine):
    old, program = old_loader(machine), machine.scratch / "program"
    source = "int clFlush(void *); int main(void) { return clFlush(0); }"
    linked = machine.library("linked/libOpenCL.so.1", "int clFlush(void *queue) { return 0; }")
    assert run(["cc", "-o", program, "-Wl,-z,lazy", "-x", "c", "-", "-x", "none", linked], input=source).returncode == 0
    result = machine.trace([program], LD_LIBRARY_PATH=old.parent)
    assert "symbol lookup error" in result.stderr
    assert_found(result, "library-shadowed", f"{old} lacks clFlush", "in the loader's cache, has it")


def test_pocl_under_condas_older_cpp_runtime(machine):
    machine.register("pocl.icd", POCL)
    old = machine.library("env/lib/libstdc++.so.6", OLD, versions="GLIBCXX_3.4 {}; GLIBCXX_3.4.2 { *; };")
    result = machine.seek("opencl any", LD_LIBRARY_PATH=old.parent, CONDA_PREFIX=machine.scratch / "env")
    assert_found(result, "c-runtime-too-old", f"and {old} is older", "in the loader's cache, has", "libstdcxx-ng")


def test_a_driver_for_a_newer_glibc(machine):
    newer = machine.library("newer/libc.so.6", NEW, versions="GLIBC_2.99 { *; };")
    machine.register("vendor.icd", machine.library("libvendor.so", USER, newer))
    result = machine.seek("opencl any", APPTAINER_CONTAINER="a.sif")
    assert_found(result, "c-runtime-too-old", "needs GLIBC_2.99", "the process has glibc 2.", "base the image on")
    machine.register("pocl.icd", POCL)
    assert_only_notes(machine.seek("opencl any"), "c-runtime-too-old")


def test_libs_shows_each_search(machine):
    user, old, new = wheels(machine)
    result = machine.seek(f"load {user}", LD_LIBRARY_PATH=old.parent)
    [search] = [each for each in report_json("libs", result.folder)["searches"] if each["symbol"] == "join_12_4"]
    assert [(copy["target"], copy["place"], copy["chosen"], copy["provides"]) for copy in search["copies"]] == [
        (str(old), "LD_LIBRARY_PATH", True, False),
        (str(new), "RUNPATH", False, True),
    ]
    assert f"chosen {old}" in report("libs", result.folder).stdout


@pytest.mark.parametrize("damage", ["fifo", "folder", "loop", "cut", "noise"])
def test_odd_files_on_the_search_path_do_the_program_no_harm(machine, damage):
    user, old, new = wheels(machine, ("LINK_12 { *; };", "LINK_12 { *; };"))
    whole = new.read_bytes()
    new.unlink()
    {
        "fifo": lambda: os.mkfifo(new),
        "folder": new.mkdir,
        "loop": lambda: new.symlink_to(new),
        "cut": lambda: new.write_bytes(whole[: len(whole) // 2]),
        "noise": lambda: new.write_bytes(whole[:64] + bytes(byte | 0xF0 for byte in whole[64:])),
    }[damage]()
    assert_found(machine.seek(f"load {user}", LD_LIBRARY_PATH=old.parent), "driver-load-failed", "join_12_4")


def test_a_library_that_no_descriptor_is_left_for(fake_driver):
    text = """
        import resource
        start()
        resource.setrlimit(resource.RLIMIT_NOFILE, (3, 3))
        ctypes.CDLL("libnvidia-nvvm.so.4")
    """
    assert_found(traced(lines("cuda", text), fake_driver.scratch, fake_driver.env), "driver-load-failed", "ulimit -n")
