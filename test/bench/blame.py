"""The cost of a CUDA launch: untraced, traced, with CLTRACE_BLAME=1, and with a wait after each. Needs an NVIDIA GPU.

Usage: blame.py [ROUNDS], after `make all blame-test-programs`.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("BUILD", "build")
COMMAND = [str(BUILD / "test/programs/blame/launch_cost"), str(ROOT / "kernels/blame.ptx")]


def main(rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        shim = {"LD_PRELOAD": str(BUILD / "libcltrace.so"), "CLTRACE_OUTPUT": folder, "CLTRACE_QUIET": "1"}
        ways: dict[str, tuple[list[str], dict[str, str]]] = {
            "untraced": ([], {}),
            "traced": ([], shim),
            "CLTRACE_BLAME=1": ([], {**shim, "CLTRACE_BLAME": "1"}),
            "the same, passing a global": (["global"], {**shim, "CLTRACE_BLAME": "1"}),
            "untraced, a wait after each": (["wait"], {}),
        }
        costs: dict[str, list[int]] = {name: [] for name in ways}
        # In turn, so that a change in the machine's speed touches all alike.
        for _ in range(rounds):
            for name, (words, variables) in ways.items():
                costs[name].append(int(subprocess.check_output([*COMMAND, *words], env={**os.environ, **variables})))
    for name, values in costs.items():
        median = statistics.median(values)
        ratio = median / statistics.median(costs["untraced"])
        print(f"{name:28} {median:7.0f} ns ({min(values)} to {max(values)})  {ratio:.2f} times")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5)
