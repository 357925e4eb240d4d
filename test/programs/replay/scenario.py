"""Recording the OpenCL scenario program on PoCL, and replaying its trace."""

import os
from dataclasses import dataclass
from pathlib import Path

from harness import BUILD, report, report_json, require, traced

PROGRAM = BUILD / "test/programs/replay/opencl"
KERNELS = Path(__file__).with_name("kernels.cl")
POCL = Path("/etc/OpenCL/vendors/pocl.icd")


@dataclass
class Scenario:
    """A folder to run in, and what it takes for PoCL to be the only driver, with caches of its own."""

    root: Path

    def __post_init__(self):
        require(POCL.exists(), "PoCL")
        for name in ("work", "vendors", "temporary"):
            (self.root / name).mkdir()
        (self.root / "vendors/pocl.icd").write_text(POCL.read_text())

    @property
    def work(self):
        return self.root / "work"

    def write(self, name, text):
        path = self.work / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def environment(self, side, **more):
        return {
            "OCL_ICD_VENDORS": f"{self.root}/vendors{os.sep}",
            "POCL_CACHE_DIR": str(self.root / f"cache-{side}"),
            "TMPDIR": str(self.root / "temporary"),
            **more,
        }

    def record(self, *steps, status=0, **variables):
        run = traced([PROGRAM, *steps], self.root, self.environment("there", **variables), cwd=self.work)
        assert run.returncode == status, run.stdout + run.stderr
        return run.trace

    def replay(self, *arguments, **variables):
        return report_json("replay", *arguments, env=self.environment("here", **variables))

    def replay_text(self, *arguments, **variables):
        return report("replay", *arguments, env=self.environment("here", **variables))


def builds_of(replay):
    return [(build["recorded"], build["replayed"]) for build in replay["builds"]]


def launches_of(replay):
    return [(launch["kernel"], launch["result"]) for launch in replay["launches"]]
