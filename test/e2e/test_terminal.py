"""A terminal's habits, for every command that --help lists; and the man pages."""

import contextlib
import os
import pty
import re
import shutil
import subprocess

import pytest
from harness import BUILD, LAUNCHER, REPORT, ROOT, report, require, run, traced
from harness.cuda import edited_ptx, scenario
from harness.journal import CALLER
from harness.pages import commands


def on_terminal(words, env=None, stdout=None):
    """What a command writes to a terminal that is its stderr, and by default its stdout too."""
    ours, theirs = pty.openpty()
    env = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **(env or {})}
    with subprocess.Popen(words, stdout=theirs if stdout is None else stdout, stderr=theirs, env=env):
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):
            while part := os.read(ours, 65536):
                shown += part
    os.close(ours)
    return shown


@pytest.fixture(scope="module")
def long_trace(tmp_path_factory):
    return traced([CALLER, "each=400000", "threads=4"], tmp_path_factory.mktemp("long")).trace


@pytest.fixture
def short_trace(tmp_path):
    return traced([CALLER, "each=3", "threads=1", "kill"], tmp_path).trace


def manual(name):
    require(shutil.which("mandoc"), "mandoc")
    checked = run(["mandoc", "-Tlint", "-Wwarning", BUILD / "man" / name])
    assert [line for line in checked.stdout.splitlines() if "missing date" not in line] == []
    return " ".join(re.sub(".\b", "", run(["mandoc", "-Tascii", "-Owidth=900", BUILD / "man" / name]).stdout).split())


def test_every_command_has_help_with_examples_and_a_version():
    for command in commands():
        page = report(command, "--help")
        assert (page.returncode, page.stderr) == (0, "")
        assert f"cltrace-report {command}" in page.stdout.split("\nExamples:\n")[1]
        assert report("help", command).stdout == report(command, "-h").stdout == page.stdout
        assert report(command, "--version").stdout == report("--version").stdout
    assert report("help").stdout == report("--help").stdout


def test_man_pages_say_what_help_says():
    helps = {"cltrace.1": [run([LAUNCHER, "--help"])], "cltrace-report.1": [report("--help")]}
    helps["cltrace-report.1"] += [report(command, "--help") for command in commands()]
    for name, results in helps.items():
        page = manual(name)
        for result in results:
            description = " ".join(result.stdout.split("\n\n")[1].split())
            assert description in page
            for line in result.stdout.split("\nOptions:\n")[1].splitlines():
                for part in re.split(r" {2,}", line.strip()):
                    assert part.endswith(":") or part in page


def test_every_variable_is_in_a_man_page():
    for folder, pages in [("shim", ["libcltrace.7"]), ("tools", ["cltrace.1", "cltrace-report.1"])]:
        sources = "".join(path.read_text() for path in (ROOT / folder).rglob("*.c"))
        read = set(re.findall(r'(?:variable|getenv|read_choice)\("(CLTRACE_\w+|NO_COLOR)"', sources))
        assert read
        assert read <= set(re.findall(r"(\w+)=", "".join(map(manual, pages))))


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["timelnie", "x"], "did you mean timeline?"),
        (["mem", "x"], "did you mean memory?"),
        (["help", "lgo"], "did you mean log?"),
        (["html", "x"], "did you mean --html?"),
        (["--mardown", "x"], "did you mean --markdown?"),
        (["-json", "x"], "did you mean --json?"),
        (["log", "--kernal=a", "x"], "did you mean --kernel?"),
        (["--timeline", "x"], "did you mean the command timeline?"),
        (["--json", "builds", "x"], "the command builds must come first"),
    ],
)
def test_suggestion(words, advice, tmp_path):
    result = report(*words, cwd=tmp_path)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert advice in result.stderr


@pytest.mark.parametrize("name", ["lgo", "help", "html"])
def test_a_file_is_never_taken_for_a_typo(short_trace, tmp_path, name):
    shutil.copy(short_trace, tmp_path / name)
    assert report(name, cwd=tmp_path).stdout == report(short_trace).stdout


def test_progress_rises_and_is_erased(long_trace):
    progress, _, verdict = on_terminal([REPORT, long_trace]).rpartition(b"\r\x1b[K")
    percentages = [int(number) for number in re.findall(rb"\rreading the trace: (\d+)%", progress)]
    assert percentages == list(range(100))
    assert verdict.decode().splitlines() == report(long_trace).stdout.splitlines()


def test_progress_stays_out_of_the_way(long_trace, tmp_path):
    listing = [REPORT, "log", "--failed", long_trace]
    assert report(long_trace).stderr == ""
    assert b"reading" not in on_terminal([REPORT, long_trace], {"TERM": "dumb"})
    assert b"reading" not in on_terminal(listing)
    with open(tmp_path / "log", "w") as file:
        assert b"reading" in on_terminal(listing, stdout=file)
    assert "reading" not in (tmp_path / "log").read_text()


def test_only_the_text_verdict_has_colour(fake_driver):
    trace = traced(
        scenario("module", edited_ptx(fake_driver.scratch, "ret;", "no;")), fake_driver.scratch, fake_driver.env
    ).trace
    assert b"\x1b[1;31m" in on_terminal([REPORT, trace])
    for form in ["--json", "--markdown", "--html", "timeline"]:
        assert not re.search(rb"\x1b\[[\d;]*m", on_terminal([REPORT, form, trace]))
