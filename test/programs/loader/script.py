"""Running an agent's script (see agent.h) with and without the shim."""

import os
from dataclasses import dataclass

from harness import BUILD, Traced, report_json, traced_like_untraced

LOADER = BUILD / "test/loader"
FIRST = LOADER / "api/libfirst.so"
SECOND = LOADER / "api/libsecond-1a2b3c4d.so"
VERSIONED = LOADER / "api/libversioned.so"
PRIVATE = LOADER / "private/libprivate.so"

LAZY, NOW, GLOBAL, DEEP, NOLOAD = os.RTLD_LAZY, os.RTLD_NOW, os.RTLD_GLOBAL, os.RTLD_DEEPBIND, os.RTLD_NOLOAD
IN_FIRST, IN_SECOND = "cuInit(0) in first", "cuInit(0) in second"


def library(name):
    return LOADER / f"lib{name}.so"


def opening(name, flags=LAZY):
    return ["open", name, flags]


def entering(name, flags=LAZY):
    """What follows runs inside that agent."""
    return [*opening(library(name), flags), "enter"]


def calling(api):
    return [*opening(api), "find", "handle", "cuInit", "call"]


@dataclass
class Script:
    run: Traced

    @property
    def lines(self):
        return self.run.stdout.splitlines()

    @property
    def results(self):
        """Without the lines that say which agent or API was opened."""
        return [line for line in self.lines if not line.startswith("opened ")]

    def calls_seen(self, name="cuInit"):
        return sum(call["name"] == name for call in self.run.calls()) if self.run.traces else 0

    def load_of(self, name):
        (load,) = [load for load in report_json("libs", self.run.folder)["loads"] if load["name"] == str(name)]
        return load


def run_script(tmp_path, program, *words, env=None, status=0):
    run = traced_like_untraced([LOADER / program, *words], tmp_path, env, cwd=tmp_path)
    assert run.returncode == status, run.stderr
    return Script(run)
