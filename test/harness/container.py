"""A container's root folder, made of this machine's own files."""

import re
import shutil
from pathlib import Path

from harness import SHIM, run
from harness.cuda import PROGRAMS


def make_root(root: Path) -> Path:
    """It has a shell, and as `app` an OpenCL program, with NVIDIA's driver registered and not installed."""
    programs = {"bin/sh": Path("/bin/sh"), "bin/app": PROGRAMS / "opencl"}
    needed = "".join(run(["ldd", file]).stdout for file in [*programs.values(), SHIM])
    libraries = {path[1:]: Path(path) for path in re.findall(r"(/\S+) \(0x", needed)}
    for name, source in {**programs, **libraries}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, root / name)
    for folder in ("etc/OpenCL/vendors", "proc", "tmp", "volume"):
        (root / folder).mkdir(parents=True)
    (root / "etc/OpenCL/vendors/nvidia.icd").write_text("libnvidia-opencl.so.1\n")
    return root
