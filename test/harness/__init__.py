"""Running programs with and without the shim, and reading their traces through cltrace-report."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("BUILD", "build")
# The folder of a sanitized shim, tools and unit tests, which then take the place of those in BUILD.
SANITIZED = os.environ.get("CLTRACE_TEST_SANITIZED", "")
PRODUCT = ROOT / SANITIZED if SANITIZED else BUILD
SHIM = PRODUCT / "libcltrace.so"
REPORT = PRODUCT / "cltrace-report"
LAUNCHER = PRODUCT / "cltrace"
EMULATOR = os.environ.get("EMULATOR")  # qemu-user, for test programs that were built for another machine
TIMEOUT = 240


def require(present, what):
    """Skips a test whose dependency is missing; in CI, where set-up installs them all, fails it."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def unless_sanitized(reason):
    return pytest.mark.skipif(bool(SANITIZED), reason=reason)


def run(command, env=None, **options):
    """Runs a command and captures its text. A variable set to None is removed."""
    if EMULATOR and Path(command[0]).is_relative_to(BUILD / "test"):
        # These are for the emulated program's loader, and not for the emulator's own.
        loader = {name: value for name, value in (env or {}).items() if name.startswith("LD_") and value}
        command = [EMULATOR, *(word for name in loader for word in ("-E", f"{name}={loader[name]}")), *command]
        env = {**(env or {}), **dict.fromkeys(loader)}
    merged = {**os.environ, **(env or {})}
    return subprocess.run(
        [str(word) for word in command],
        env={name: str(value) for name, value in merged.items() if value is not None},
        capture_output=True,
        encoding="utf-8",
        errors="backslashreplace",
        timeout=TIMEOUT,
        check=False,
        **options,
    )


def mount_namespace(purpose):
    """A prefix that lets a command mount things that no other process sees."""
    unshare = ["unshare", "--mount"] if os.geteuid() == 0 else ["unshare", "--mount", "--map-root-user"]
    if refusal := run([*unshare, "true"]).stderr:
        pytest.skip(f"needs a mount namespace, {purpose}: {refusal.strip()}")
    return unshare


def report(*arguments, **options):
    return run([REPORT, *arguments], **options)


def report_json(*arguments, **options):
    result = report(*arguments, "--json", **options)
    assert result.returncode in (0, 1), result.stderr
    return json.loads(result.stdout)


def problems(verdict):
    """The findings that a healthy program must not get."""
    return [finding for finding in verdict["findings"] if finding["severity"] != "note"]


def words_of(finding):
    return "\n".join([finding["title"], *finding["evidence"], finding["fix"]])


@dataclass
class Traced:
    """A finished run under the shim."""

    returncode: int
    stdout: str
    stderr: str
    folder: Path

    @property
    def traces(self):
        return sorted(self.folder.iterdir())

    @property
    def trace(self):
        assert len(self.traces) == 1, (self.traces, self.stderr)
        return self.traces[0]

    def verdict(self):
        return report_json(self.folder)

    def first_finding(self):
        findings = self.verdict()["findings"]
        assert findings, self.stdout + self.stderr
        return findings[0]

    def calls(self, *filters):
        return report_json("log", *filters, self.folder)["calls"]


def shim_env(folder):
    return {"LD_PRELOAD": SHIM, "CLTRACE_OUTPUT": folder, "CLTRACE_QUIET": "1"}


def traced(command, tmp_path, env=None, **options):
    """Runs a command under the shim, with its traces in a new folder under tmp_path."""
    folder = Path(tempfile.mkdtemp(prefix="traces-", dir=tmp_path))
    result = run(command, {**shim_env(folder), **(env or {})}, **options)
    return Traced(result.returncode, result.stdout, result.stderr, folder)


def traced_like_untraced(command, tmp_path, env=None, **options):
    """Runs a command both ways, and checks that it printed the same and ended the same."""
    plain = run(command, env, **options)
    result = traced(command, tmp_path, env, **options)
    assert (result.returncode, result.stdout, result.stderr) == (plain.returncode, plain.stdout, plain.stderr)
    return result
