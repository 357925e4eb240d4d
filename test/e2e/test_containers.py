"""Containers, as far as they can be had without a runtime. test/apptainer has the real one."""

import sys

import pytest
from harness import BUILD, LAUNCHER, ROOT, SHIM, report_json, run
from harness.container import make_root
from harness.cuda import FAKE_FOLDER, PTX, scenario


@pytest.fixture
def launch(tmp_path):
    runtime = tmp_path / "apptainer"
    runtime.write_text(f'#!/bin/sh\nexec {sys.executable} -S {ROOT}/test/programs/launcher/apptainer.py "$@"\n')
    runtime.chmod(0o755)
    (tmp_path / "a,b:c").mkdir()

    def launch(*words, **variables):
        return run([LAUNCHER, "-o", "run.cltrace", runtime, *words], variables, cwd=tmp_path / "a,b:c")

    return launch


def test_shim_and_settings_survive_a_clean_environment(launch, tmp_path):
    command = scenario("global", "absent", PTX)
    result = launch("--quiet", "exec", "--cleanenv", FAKE_FOLDER, *command, CLTRACE_CAPTURE="it's; $HOME")
    assert result.returncode == 1 and "error[device-global-missing]" in result.stderr
    (trace,) = (tmp_path / "a,b:c").iterdir()
    assert "CLTRACE_CAPTURE=it's; $HOME" in report_json(trace)["processes"][0]["variables"]


def test_containers_own_preload_is_kept(launch):
    own = BUILD / "test/programs/launcher/current/libanswer.so.1"
    first, second = launch("exec", "--env", f"LD_PRELOAD={own}", "", "printenv", "LD_PRELOAD").stdout.split(":")
    assert first == str(own) and second.endswith("/libcltrace.so\n")


def test_writable_container_is_refused(launch):
    result = launch("exec", "--writable", FAKE_FOLDER, "echo", "ran")
    assert (result.returncode, result.stdout) == (2, "") and "--writable-tmpfs" in result.stderr


def test_shim_says_when_its_trace_will_go_with_the_container(tmp_path):
    make_root(tmp_path / "image")
    for folder in ("layer", "root", "kept"):
        (tmp_path / folder).mkdir()
    mount = (
        "mount -t tmpfs none layer && mkdir layer/upper layer/work && "
        "mount -t overlay none -o lowerdir=image,upperdir=layer/upper,workdir=layer/work root && "
        "mount --rbind /proc root/proc && mount --bind kept root/volume"
    )
    unshare = ["unshare", "--mount", "--map-root-user", "sh", "-c"]
    if refusal := run([*unshare, mount], cwd=tmp_path).stderr:
        pytest.skip(f"needs an overlay in a user namespace: {refusal.strip()}")
    inside = "for folder in /tmp /volume; do CLTRACE_OUTPUT=$folder LD_PRELOAD=/libcltrace.so /bin/app; done"
    script = f"{mount} && cp {SHIM} root && exec unshare --root=root /bin/sh -c '{inside}'"
    lost, kept = run([*unshare, script], {"CLTRACE_QUIET": None}, cwd=tmp_path).stderr.splitlines()
    assert lost.startswith("cltrace: recording to /tmp/") and "throw-away layer" in lost
    assert kept == f"cltrace: recording to /volume/{next((tmp_path / 'kept').iterdir()).name}"
