"""A large image that a vendor's library unpacks is left out of the trace, unless it fails to load."""

import shutil
import sys

import pytest
from harness import report_json, traced
from harness.cuda import PROGRAMS, PTX

LOAD = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).load_image(open(sys.argv[2], 'rb').read()))"


@pytest.mark.parametrize(
    ("library", "padding", "is_broken", "is_stored"),
    [
        ("libcublasLt.so.13", 600_000, False, False),
        ("libcublasLt.so.13", 600_000, True, True),
        ("libcublasLt.so.13", 100_000, False, True),
        ("libsolver.so", 600_000, False, True),
    ],
)
def test_what_is_stored(fake_driver, tmp_path, library, padding, is_broken, is_stored):
    shutil.copy(PROGRAMS / "module_loader.so", tmp_path / library)
    source = PTX.read_text().replace(".version 6.3", ".version 9.9") if is_broken else PTX.read_text()
    assert not is_broken or source != PTX.read_text()
    (tmp_path / "image").write_text(source + "\n" * padding)
    result = traced([sys.executable, "-c", LOAD, tmp_path / library, tmp_path / "image"], tmp_path, fake_driver.env)
    assert (result.stdout != "0\n") == is_broken
    [image] = report_json("builds", result.trace)["builds"][0]["inputs"]
    assert (image["stored"], image["size"] > padding) == (is_stored, True)
