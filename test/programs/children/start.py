"""Usage: start.py WAY COMMAND... Loads a GPU library, runs a command, prints how that went, and fails if it did."""

import ctypes
import os
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

way, *command = sys.argv[1:]


def with_file(**options):
    with tempfile.TemporaryFile() as log:
        log.write(b"written earlier\n")
        log.flush()
        status = subprocess.run(command, stderr=log, check=False, **options).returncode
        print(log.tell())
        return status


def with_pipe(**options):
    result = subprocess.run(command, capture_output=True, check=False, **options)
    print(result.stderr)
    return result.returncode


def reading_late():
    with subprocess.Popen(command, stderr=subprocess.PIPE) as child:
        status = child.wait()
        print(child.stderr.read())
        return status


def spawning(wait):
    log = (os.POSIX_SPAWN_OPEN, 1, "log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
    return wait(os.posix_spawnp(command[0], command, os.environ, file_actions=[log, (os.POSIX_SPAWN_DUP2, 1, 2)]))


def in_threads():
    """Runs it many times at once, each with its number as a last argument."""
    with ThreadPoolExecutor(8) as pool:
        results = pool.map(
            lambda number: subprocess.run([*command, str(number)], capture_output=True, check=False), range(100)
        )
        return sum(result.returncode != number for number, result in enumerate(results))


WAYS = {
    "threads": in_threads,
    "vfork-file": with_file,
    "vfork-pipe": with_pipe,
    "fork-file": lambda: with_file(preexec_fn=os.getpid),
    "fork-pipe": lambda: with_pipe(preexec_fn=os.getpid),
    "spawn-file": lambda: with_file(close_fds=False),
    "spawn-pipe": lambda: with_pipe(close_fds=False),
    "unread-pipe": reading_late,
    "wait": lambda: spawning(lambda _: os.wait()[1]),
    "wait3": lambda: spawning(lambda _: os.wait3(0)[1]),
    "wait4": lambda: spawning(lambda pid: os.wait4(pid, 0)[1]),
    "waitid": lambda: spawning(lambda pid: os.waitid(os.P_PID, pid, os.WEXITED).si_status),
    "system": lambda: os.system(f"SETTING=1 {shlex.join(command)} 2> 'the log'"),
    "shell": lambda: subprocess.run(f"{shlex.join(command)} >log 2>&1", shell=True, check=False).returncode,
}

ctypes.CDLL("libOpenCL.so.1")
try:
    outcome = WAYS[way]()
except OSError as error:
    outcome = error.strerror
print(outcome)
sys.exit(bool(outcome) and "CARRY_ON" not in os.environ)
