"""Capture and exact replay on CUDA and HIP. The fakes run no kernel, but they fault where a pointer leads nowhere."""

import pytest
from harness import BUILD, ROOT, report_json, require, run, traced, words_of
from harness import hip as hip_programs
from harness.capture import CAPTURE_ALL, captured, findings_of, results_of
from harness.compilers import ENV, require_toolkit, script, toolkit_root
from harness.cuda import FAKE_FOLDER, PTX, edited_ptx, image, scenario, searching_first

POINTERS = BUILD / "test/programs/pointers/cuda"


def capture(command, folder, env, choice="all"):
    """Checks that capturing changes neither what the program prints nor how it ends."""
    plain, result = run(command, env), traced(command, folder, {**env, "CLTRACE_CAPTURE": choice})
    assert (result.returncode, result.stdout, result.stderr) == (plain.returncode, plain.stdout, plain.stderr)
    return result


@pytest.mark.parametrize("route", ["proc_address", "per_thread"])
def test_every_form_of_launch_matches_at_its_recorded_address(driver, route):
    replay = driver.replay(capture(scenario("launches", PTX, route=route), driver.scratch, driver.env))
    assert results_of(replay) == [("scale", "match")] * 4
    assert replay["findings"] == []
    assert not any(launch["relocated"] for launch in replay["launches"])


@pytest.mark.parametrize("kind", ["managed", "pinned", "registered"])
def test_memory_that_the_host_shares(driver, kind):
    replay = driver.replay(capture(scenario("shared-memory", kind, PTX), driver.scratch, driver.env))
    assert results_of(replay) == [("scale", "match")]


def test_a_librarys_global_is_captured_unasked(driver):
    result = capture(scenario("library", image(f"scale-{driver.fitting_target}.fatbin")), driver.scratch, driver.env)
    assert results_of(driver.replay(result)) == [("scale", "match")]
    source = edited_ptx(driver.scratch, ".f32 scale_bias = 0f3F800000", ".u16 scale_bias")
    [launch] = report_json("replay", "--source", source, result.trace, env=driver.env)["launches"]
    assert (launch["result"], launch["reason"]) == ("skipped", "the global scale_bias had 4 bytes, and has 2 here")


@pytest.mark.parametrize("options", [[], ["--relocate"]], ids=["in_place", "relocated"])
def test_a_list_is_followed_through_device_memory(driver, options):
    result = capture([POINTERS, "host_planted_and_replaced", ROOT / "kernels"], driver.scratch, driver.env)
    replay = report_json("replay", *options, result.trace, env=driver.env)
    assert results_of(replay) == [("walk", "match")]
    assert captured(replay)[0]["relocated"] == bool(options)


SOURCE = (ROOT / "kernels/scale.cu").read_bytes()
PTXAS = [f"{toolkit_root()}/bin/ptxas", "-arch=sm_80", str(PTX), "-o", "made"]
MAKERS = {
    "nvrtc": f"code = compile_source({SOURCE}, b'-arch=sm_80', b'--no-cache', output='CUBIN')",
    "ptxas": f"import subprocess; subprocess.run({PTXAS}); code = read('made')",
}


@pytest.mark.parametrize("maker", MAKERS)
def test_a_binary_for_another_gpu_is_made_again(driver, maker):
    require_toolkit("libnvrtc")
    require((toolkit_root() / "bin/ptxas").exists(), "the CUDA toolkit's ptxas")
    command = script(driver.scratch, f"start_driver()\n{MAKERS[maker]}\nload(code, b'scale')")
    result = traced(
        command,
        driver.scratch,
        {**ENV, **searching_first(FAKE_FOLDER), "FAKE_CUDA_ARCHITECTURE": "80"},
        cwd=driver.scratch,
    )
    assert result.stdout == "loaded\n", result.stderr
    replay = report_json("replay", result.trace, env={**driver.env, "CUDA_HOME": toolkit_root()})
    made_from = 1 if driver.fitting_target != "sm_80" else None
    assert (replay["builds"][1]["replayed"], replay["builds"][1]["made_from"]) == ("ok", made_from), replay["builds"]
    assert replay["findings"] == []


def test_an_image_that_the_size_cap_would_cut_is_kept_for_its_capture(fake_driver):
    padded = edited_ptx(fake_driver.scratch, ".address_size 64", ".address_size 64\n" + "// padding\n" * 70000)
    env = {**fake_driver.env, "CLTRACE_MAX_SIZE": "1M"}
    assert results_of(fake_driver.replay(capture(scenario("module", padded), fake_driver.scratch, env))) == [
        ("scale", "match")
    ]


def test_a_host_pointer_faults_again_and_is_named_as_the_verdict_names_it(driver):
    if driver.device["pageable_access"]:
        pytest.skip("this GPU can reach all host memory")
    replay = driver.replay(capture(scenario("host-memory", PTX), driver.scratch, driver.env))
    assert results_of(replay) == [("scale", "match"), ("scale", "fault")]
    assert findings_of(replay) == [("host-pointer-as-device", "error")]
    assert "reproduced here" in words_of(replay["findings"][0])


def test_the_verdict_gives_the_command_that_captures_a_fault(driver):
    command = [POINTERS, "null_argument", ROOT / "kernels"]
    assert "`CLTRACE_CAPTURE=scale:50 cltrace " in traced(command, driver.scratch, driver.env).first_finding()["fix"]
    result = traced(command, driver.scratch, {**driver.env, "CLTRACE_CAPTURE": "scale:50"})
    assert "cltrace-report replay --launch 100 " in result.first_finding()["fix"]
    replay = driver.replay(result)
    assert (results_of(replay), findings_of(replay)) == ([("scale", "fault")], [("kernel-fault", "error")])


def test_a_stream_capture_is_left_alone(driver):
    result = capture(
        [BUILD / "test/programs/blame/cuda", ROOT / "kernels/blame.ptx", "graph"], driver.scratch, driver.env
    )
    assert "the program was recording a graph" in str(result.verdict()["findings"])


@pytest.mark.parametrize(("name", "launches"), [("healthy", 4), ("launch_forms", None)])
def test_hip(tmp_path, name, launches):
    env = hip_programs.fake_env()
    result = capture(hip_programs.scenario(name), tmp_path, env)
    replay = report_json("replay", result.trace, env=env)
    assert [result for _, result in results_of(replay)] == ["match"] * (launches or replay["counts"]["launches"])


def test_hip_graph(tmp_path):
    result = capture(hip_programs.scenario("graph"), tmp_path, hip_programs.fake_env())
    assert "the program was recording a graph" in str(result.verdict()["findings"])
    assert "launches by a graph cannot be captured" in str(result.verdict()["findings"])


def test_a_value_that_is_not_understood_is_named(fake_driver):
    env = {**fake_driver.env, **CAPTURE_ALL, "CLTRACE_CAPTURE_SIZE": "big"}
    assert "ignoring CLTRACE_CAPTURE_SIZE=big" in traced(scenario("module", PTX), fake_driver.scratch, env).stderr
    env = {**fake_driver.env, "CLTRACE_CAPTURE": "scale:9-2"}
    assert "ignoring CLTRACE_CAPTURE=scale:9-2" in traced(scenario("module", PTX), fake_driver.scratch, env).stderr


def test_threads_that_share_a_stream_take_turns(fake_driver):
    command = [BUILD / "test/programs/blame/cuda", ROOT / "kernels/blame.ptx", "threads", "1"]
    result = traced(command, fake_driver.scratch, {**fake_driver.env, **CAPTURE_ALL})
    assert "scatter" in result.first_finding()["title"]
    results = results_of(fake_driver.replay(result))
    assert [result for result in results if result[1] != "match"] == [("scatter", "fault")]
    assert len(results) > 100
