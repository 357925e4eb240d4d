"""Emitting a trace's build or launch as a C program, and building and running that."""

import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import report, run
from harness.compilers import TOOLKIT, toolkit_root
from harness.cuda import FAKE_FOLDER

STRICT = "CFLAGS=-Wall -Wextra -Werror"


@dataclass
class Emitted:
    folder: Path
    stdout: str

    @property
    def code(self):
        return (self.folder / "main.c").read_text("ascii")

    @property
    def files(self):
        return {str(path.relative_to(self.folder)) for path in self.folder.rglob("*") if path.is_file()}

    def make(self, *words, env=None):
        toolkit = [f"CUDA_HOME={toolkit_root()}"] if TOOLKIT.exists() else []
        return run(["make", "-s", "-C", self.folder, STRICT, *toolkit, *words], {"MAKEFLAGS": None, **(env or {})})

    def build(self):
        result = self.make(*self._libraries())
        assert result.returncode == 0, result.stderr + self.code
        return self

    def run(self, env=None, *words):
        """From another folder, since the program must find its data by itself."""
        return run([self.build().folder / "reproducer", *words], env, cwd="/")

    def _libraries(self):
        """A toolkit made of wheels has no stub of the driver, and no unversioned names for its libraries."""
        if not TOOLKIT.exists() or (toolkit_root() / "lib64/stubs").exists():
            return []
        (self.folder / "libcuda.so").unlink(missing_ok=True)
        os.symlink(FAKE_FOLDER / "libcuda.so.1", self.folder / "libcuda.so")
        return [f"LDFLAGS=-L. -L{TOOLKIT}"]


def emit(trace, scratch, *options):
    """Emits with no OpenCL driver in reach, and then moves the folder, as sending it to someone would."""
    parent = Path(tempfile.mkdtemp(prefix="emitted-", dir=scratch))
    result = report("replay", "--emit", parent / "written", *options, trace, env={"OCL_ICD_VENDORS": parent})
    assert (result.returncode, result.stderr) == (0, "")
    return Emitted((parent / "written").rename(parent / "moved"), result.stdout)


def assert_ends(result, status, last_line):
    assert result.returncode == status, result.stdout + result.stderr
    assert re.match(last_line, result.stdout.splitlines()[-1]), result.stdout
