"""The driver's own linker, and modules that are made of a compiler's output."""

import pytest
from harness import problems, require, words_of
from harness.compilers import builds_of, extracted, log_of, require_toolkit, toolkit_root, trace_on_driver
from harness.cuda import PTX, assert_diagnosed, assert_healthy

GOOD = PTX.read_bytes()
BAD = GOOD.replace(b"fma.rn", b"frobnicate")
SOURCE = b'extern "C" __global__ void fill(int *at) { *at = 1; }'


def options_for(target):
    """NVRTC's cache needs the driver's private tables, which the fake lacks."""
    return f"b'-arch={target}', b'--no-cache'"


@pytest.mark.parametrize("addition", [f"add({GOOD}, b'scale.ptx')", f"add_file({bytes(PTX)})"], ids=["data", "file"])
def test_a_module_names_its_link(driver, addition):
    text = f"link = DriverLink({{OPTIMIZATION_LEVEL: 2}})\nmust(link.{addition})\nload(link.finish(), b'scale')"
    result = trace_on_driver(driver, text, "loaded\n")
    assert_healthy(result)
    link, module = builds_of(result)
    assert (link["call"], link["kernels"], len(link["devices"])) == ("cuLinkComplete", ["scale", "stamp"], 1)
    assert module["parts"] == [link["number"]]
    assert extracted(result)["build-1/image.ptx"] == GOOD
    assert driver.replay(result)["findings"] == []


def test_bad_ptx_with_no_log_asked_for(driver):
    result = trace_on_driver(driver, f"must(DriverLink().add({BAD}, b'bad.ptx'))", "failed: 218\n", 1)
    assert_diagnosed(result, "build-error", r"bad\.ptx:\d+", r"\| +frobnicate\.f32", "cuLinkAddData")
    assert "frobnicate" in words_of(problems(driver.replay(result))[0])


def test_bad_ptx_with_own_log(driver):
    text = f"""
        log = create_string_buffer(1000)
        link = DriverLink({{ERROR_LOG: ctypes.addressof(log), ERROR_LOG_SIZE: len(log)}})
        status = link.add({BAD}, b"bad.ptx")
        print(b"frobnicate" in log.value and link.values[1] == len(log.value))
        must(status)
        """
    assert_diagnosed(trace_on_driver(driver, text, "True\nfailed: 218\n", 1), "build-error", r"\| +frobnicate\.f32")


def test_what_the_driver_writes_reaches_the_programs_options(driver):
    text = f"""
        log = create_string_buffer(1000)
        link = DriverLink({{INFO_LOG: ctypes.addressof(log), INFO_LOG_SIZE: len(log)}})
        must(link.add({GOOD}, None))
        link.finish()
        print(link.values[1] < len(log))
        """
    assert_healthy(trace_on_driver(driver, text, "True\n"))


def test_each_failed_input_has_only_its_own_log(driver):
    text = f"""
        link = DriverLink()
        print(link.add({BAD}, b"first.ptx"), link.add({GOOD.replace(b"fma.rn", b"twiddle")}, b"second.ptx"))
        """
    first, second = (log_of(build) for build in builds_of(trace_on_driver(driver, text, "218 218\n")))
    assert ("frobnicate" in first, "frobnicate" in second, "twiddle" in second) == (True, False, True)


def test_null_arguments(driver):
    text = """
        link = DriverLink()
        statuses = [
            driver("cuLinkCreate")(0, None, None, None),
            driver("cuLinkAddData")(None, DRIVER_PTX, b"text", c_size_t(5), None, 0, None, None),
            driver("cuLinkAddData")(link.handle, DRIVER_PTX, None, c_size_t(5), None, 0, None, None),
            link.add_file(b"absent.ptx"),
            driver("cuLinkComplete")(None, byref(c_void_p()), None),
            driver("cuLinkDestroy")(None),
        ]
        print(all(statuses))
        """
    assert [build["outcome"] for build in builds_of(trace_on_driver(driver, text, "True\n"))] == ["failed"] * 5


@pytest.mark.parametrize("output", ["PTX", "CUBIN"])
def test_a_module_names_its_compile(driver, output):
    require_toolkit("libnvrtc")
    text = f"""
        first = compile_source({SOURCE}, {options_for(driver.target)}, output="{output}")
        compile_source({SOURCE.replace(b"1", b"2")}, {options_for(driver.target)}, output="{output}")
        load(first, b"fill")
        """
    assert [build["parts"] for build in builds_of(trace_on_driver(driver, text, "loaded\n"))] == [[], [], [1]]


def test_a_compile_for_the_wrong_gpu_is_blamed(driver):
    require_toolkit("libnvrtc")
    text = f"load(compile_source({SOURCE}, {options_for(driver.wrong_target)}, output='CUBIN'), b'fill')"
    result = trace_on_driver(driver, text, "failed: 209\n", 1)
    assert_diagnosed(result, "gpu-arch-unsupported", rf"\(build 1\) with -arch={driver.target}")


def test_a_module_names_the_child_that_wrote_it(driver):
    ptxas = toolkit_root() / "bin/ptxas"
    require(ptxas.exists(), "the CUDA toolkit's ptxas")
    text = f"""
        import subprocess
        subprocess.run(["{ptxas}", "-arch={driver.target}", "{PTX}", "-o", "scale.cubin"], check=True)
        load(read("scale.cubin"), b"scale")
        """
    builds = builds_of(trace_on_driver(driver, text, "loaded\n"))
    assert [(build["kind"], build["parts"]) for build in builds] == [("child", []), ("module", [1])]
