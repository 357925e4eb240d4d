"""Kills at random moments lose no call that had returned, and leave no unreadable trace."""

import os
import random
import time

import pytest
from harness.journal import audit, returned_calls, running

KILLS = int(os.environ.get("CLTRACE_TEST_KILLS", "60"))
ENDLESS = "each=1000000000"
# The cap, the steps before the first call, the calls of each thread, and the longest delay in seconds.
RUNS = {
    "mapped": ("64M", [], ENDLESS, 0.04),
    "at the cap": ("1M", [], ENDLESS, 0.06),
    "plain writes": ("64M", ["no-mappings"], ENDLESS, 0.04),
    "while exiting": ("64M", [], "each=3000", 0.008),
}


@pytest.mark.parametrize("kind", RUNS)
def test_random_kills_lose_no_recorded_call(tmp_path, kind):
    cap, before, each, longest = RUNS[kind]
    delays = random.Random(kind)
    for attempt in range(KILLS // len(RUNS)):
        trace, progress = tmp_path / str(attempt), tmp_path / "progress"
        steps = [*before, "calls=1", "wait", each, "threads=4"]
        with running(trace, *steps, PROGRESS=progress, CLTRACE_MAX_SIZE=cap) as program:
            program.stdin.close()
            time.sleep(delays.uniform(0, longest))
        found = audit(trace)
        assert found.losses == 0
        missing = 0
        for writer, count in returned_calls(progress).items():
            _, held, end = found.writers.get(writer, [0, 0, 0])
            # The call in progress may be there too. Threads that share a journal can lose all theirs to the cap.
            assert end in (count, count + 1) or (cap == "1M" and end < count)
            missing += max(count - held, 0)
        assert missing <= found.dropped
        assert cap == "1M" or found.dropped == 0
        trace.unlink()
