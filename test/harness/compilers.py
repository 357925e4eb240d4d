"""Running short scripts that call the run-time compilers through test/programs/compilers/calls.py."""

import sys
from pathlib import Path
from textwrap import dedent

from harness import BUILD, ROOT, report, report_json, require, traced_like_untraced

PROGRAMS = BUILD / "test/programs/compilers"
SCRIPTS = ROOT / "test/programs/compilers"
TOOLKIT = PROGRAMS / "toolkit"
ENV = {"PYTHONPATH": SCRIPTS, "PYTHONDONTWRITEBYTECODE": "1", "TOOLKIT": TOOLKIT}


def toolkit_root():
    return TOOLKIT.readlink().parent if TOOLKIT.exists() else TOOLKIT


def require_toolkit(*libraries):
    for name in libraries:
        require((TOOLKIT / f"{name}.so").exists(), f"the CUDA toolkit's {name}")


def script(folder, text):
    """The command that runs these lines, which start at line 2 of script.py."""
    path = folder / "script.py"
    path.write_text("from calls import *\n" + dedent(text).lstrip("\n"))
    return [sys.executable, path]


def trace_script(folder, text):
    return traced_like_untraced(script(folder, text), folder, ENV, cwd=folder)


def trace_on_driver(driver, text, prints, status=0):
    driver.env.update(ENV)
    return driver.trace(script(driver.scratch, "start_driver()\n" + dedent(text).lstrip("\n")), prints, status)


def builds_of(result):
    return report_json("builds", result.folder)["builds"]


def log_of(build):
    return "".join(log["text"] for log in build["logs"])


def extracted(result):
    """Each extracted file's bytes, by its path."""
    folder = Path(f"{result.folder}-extracted")
    assert report("extract", "-o", folder, result.folder).returncode == 0
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def replayed(result):
    return report_json("replay", result.trace, env={"CUDA_HOME": toolkit_root()})
