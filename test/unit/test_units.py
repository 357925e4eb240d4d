"""Runs each cmocka program."""

import pytest
from harness import BUILD, PRODUCT, ROOT, run


@pytest.mark.parametrize("name", sorted(source.stem for source in (ROOT / "test/unit").glob("*_test.c")))
def test_unit(name):
    result = run([PRODUCT / "test/unit" / name], env={"BUILD": BUILD}, cwd=ROOT)
    assert result.returncode == 0, result.stdout + result.stderr
