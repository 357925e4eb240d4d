"""Running the scenarios of test/programs/hip on the fake HIP runtime, or on the installed one."""

from pathlib import Path

import pytest

from harness import BUILD, Traced, require, traced_like_untraced

PROGRAMS = BUILD / "test/programs/hip"
MODULE = PROGRAMS / "kernels.hipfb"


def require_hip() -> None:
    require(MODULE.exists(), "hipcc and libamdhip64-dev")


def require_no_amd_gpu() -> None:
    if Path("/dev/kfd").exists():
        pytest.skip("needs a machine with no AMD GPU")


def scenario(name: str) -> list[str | Path]:
    require_hip()
    return [PROGRAMS / "scenarios", name, MODULE]


def fake_env(release: str = "later", **settings: str) -> dict[str, str | Path]:
    """Each setting is a FAKE_HIP_ variable of test/fake/hip/runtime.h."""
    variables = {f"FAKE_HIP_{name.upper()}": value for name, value in settings.items()}
    return {"LD_LIBRARY_PATH": BUILD / "test/fake/hip" / release, **variables}


def on_fake(name: str, folder: Path, status: int = 0, **settings: str) -> Traced:
    """Traces a scenario, and checks that it ends with `status`, and just as it does untraced."""
    result = traced_like_untraced(scenario(name), folder, fake_env(**settings), cwd=folder)
    assert result.returncode == status, result.stdout + result.stderr
    return result
