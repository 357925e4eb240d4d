"""The trace of a process that is still running, hung or stopped."""

import re
import signal

import pytest
from harness import problems, report, report_json, words_of
from harness.journal import audit, running


def test_live_trace_shows_the_open_call(tmp_path):
    with running(tmp_path / "trace", "calls=9000", "inside=wait"):
        result = report(tmp_path / "trace")
        assert audit(tmp_path / "trace").writers == {1: [0, 9000, 9000]}
    assert result.returncode == 0
    assert "running" in result.stdout
    assert "clFinish" in result.stdout


@pytest.mark.parametrize("before", [[], ["no-mappings"]], ids=["mapped", "plain writes"])
def test_hung_process_shows_the_call_of_each_thread(tmp_path, before):
    trace = tmp_path / "trace"
    with running(trace, *before, "each=5", "threads=2", "hung=6", "wait") as program:
        program.send_signal(signal.SIGSTOP)
        verdict, text, calls = report_json(trace), report(trace).stdout, report_json("log", trace)["calls"]
    hung = {str(call["thread"]) for call in calls if call["name"] == "clFinish" and not call["returned"]}
    assert len(hung) == 6
    assert (verdict["complete"], problems(verdict)) == (False, [])
    assert set(re.findall(r"thread (\d+)", "\n".join(map(words_of, verdict["findings"])))) == hung
    assert set(re.findall(r"thread (\d+)", text)) == hung


def test_hung_process_that_closed_its_descriptors_is_still_seen_to_run(tmp_path):
    with running(tmp_path / "trace", "calls=1", "close-from=3", "inside=wait"):
        assert problems(report_json(tmp_path / "trace")) == []


@pytest.mark.parametrize(("before", "cap"), [([], "64M"), ([], "1M"), (["no-mappings"], "64M")])
def test_busy_process_reads_as_one_moment(tmp_path, before, cap):
    trace = tmp_path / "trace"
    with running(trace, *before, "each=10", "background=3", "wait", CLTRACE_MAX_SIZE=cap) as program:
        for _ in range(3):
            found = audit(trace)
            assert (found.losses, len(found.writers)) == (0, 3)
            assert cap == "1M" or all((first, count) == (0, end) for first, count, end in found.writers.values())
        assert problems(report_json(trace)) == []
        assert program.poll() is None
