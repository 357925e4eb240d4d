"""The program that makes numbered calls (test/programs/journal), and the audit of its traces."""

import json
import os
import struct
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass

from harness import BUILD, run, shim_env

CALLER = BUILD / "test/programs/journal/caller"
AUDIT = BUILD / "test/programs/journal/audit"


@dataclass
class Audit:
    losses: int
    dropped: int
    writers: dict  # writer: [first call, how many calls, one past the last]


def audit(trace):
    result = run([AUDIT, trace])
    assert result.returncode == 0, result.stderr
    found = json.loads(result.stdout)
    return Audit(found["losses"], found["dropped"], {int(key): value for key, value in found["writers"].items()})


def returned_calls(progress_file):
    """How many calls of each writer had returned when the program ended."""
    counts = struct.iter_unpack("Q", progress_file.read_bytes())
    return {writer: count for writer, (count,) in enumerate(counts) if count}


@contextmanager
def running(trace, *steps, **env):
    """Starts the caller, waits for its first line, and kills it afterwards."""
    variables = {**os.environ, **shim_env(trace), **env}
    with subprocess.Popen([CALLER, *steps], env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
        try:
            assert program.stdout.readline()
            yield program
        finally:
            program.kill()
