"""The installed HIP runtime and hiprtc, as far as they go without an AMD GPU."""

import pytest
from harness import problems, report_json, run, shim_env, traced_like_untraced, words_of
from harness.cuda import assert_diagnosed
from harness.hip import PROGRAMS, require_hip, require_no_amd_gpu, scenario

SOURCE = """extern "C" __global__ void twice(float *values)
{
    values[threadIdx.x] *= 2;
}
"""

# A /dev of its own, whose kfd nobody may open, and no capability that would override that.
FORBIDDEN_NODE = [
    *("unshare", "--user", "--map-root-user", "--mount", "sh", "-c"),
    'mount -t tmpfs none /dev && install -m 0 /etc/passwd /dev/kfd && exec setpriv --bounding-set=-all "$@"',
    "sh",
]


@pytest.mark.parametrize("name", ["healthy", "launch", "missing_global"])
def test_a_machine_with_no_amd_gpu(tmp_path, name):
    require_no_amd_gpu()
    result = traced_like_untraced(scenario(name), tmp_path)
    assert result.returncode == 1
    assert_diagnosed(result, "kernel-driver-not-ready", "could not open /dev/kfd: No such file", "amdgpu module")


def test_a_program_that_only_asks_for_a_gpu_gets_a_note(tmp_path):
    require_no_amd_gpu()
    findings = traced_like_untraced(scenario("probe"), tmp_path).verdict()["findings"]
    assert [(finding["id"], finding["severity"]) for finding in findings] == [("kernel-driver-not-ready", "note")]


def test_a_device_node_that_may_not_be_opened(tmp_path):
    command = scenario("healthy")
    if run([*FORBIDDEN_NODE, "true"]).returncode != 0:
        pytest.skip("needs user namespaces")
    settings = [f"{name}={value}" for name, value in shim_env(tmp_path).items()]
    assert run([*FORBIDDEN_NODE, "env", *settings, *command]).returncode == 1
    [finding] = problems(report_json(tmp_path))
    assert (finding["id"], finding["severity"]) == ("access-denied", "error")
    assert "/dev/kfd: Permission denied" in words_of(finding)
    assert "render" in finding["fix"]


def compile_with_hiprtc(folder, source):
    require_hip()
    (folder / "twice.hip").write_text(source)
    return traced_like_untraced([PROGRAMS / "compile", folder / "twice.hip"], folder)


def test_a_hiprtc_syntax_error_is_shown_at_its_line(tmp_path):
    result = compile_with_hiprtc(tmp_path, SOURCE.replace("2;", "2"))
    assert result.returncode == 1
    assert_diagnosed(result, "build-error", ":3: expected ';'", r"3 \|     values\[threadIdx.x\] \*= 2\n")


def test_a_hiprtc_compile_needs_no_gpu(tmp_path):
    result = compile_with_hiprtc(tmp_path, SOURCE)
    assert result.returncode == 0
    assert problems(result.verdict()) == []
    builds = report_json("builds", result.folder)["builds"]
    assert [build["call"] for build in builds if build["kind"] == "compile"] == ["hiprtcCompileProgram"]
