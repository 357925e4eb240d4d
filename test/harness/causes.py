"""Running a few lines of Python that call an API through one of the modules in test/programs/causes."""

import sys
from pathlib import Path
from textwrap import dedent

from harness import ROOT, problems, require, run, words_of

SCRIPTS = ROOT / "test/programs/causes"


def lines(api: str, text: str) -> list[str]:
    """The command that runs `text` after `from <api>_calls import *`."""
    head = f"import sys; sys.path.insert(0, {str(SCRIPTS)!r})\nfrom {api}_calls import *\n"
    return [sys.executable, "-BS", "-c", head + dedent(text)]


def mounting(script: str) -> list[str | Path]:
    """A prefix that runs a command after a shell script, in a mount namespace of its own."""
    unshare = ["unshare", "--mount", "--map-root-user"]
    require(run([*unshare, "true"]).returncode == 0, "a mount namespace")
    return [*unshare, "sh", "-c", f'{script} && exec "$@"', "sh"]


def assert_cause(result, cause: str, *facts: str) -> None:
    """The cause comes first and alone, and its text has each fact."""
    found = problems(result.verdict())
    assert [(finding["id"], finding["severity"]) for finding in found] == [(cause, "error")], (found, result.stderr)
    for fact in facts:
        assert fact in words_of(found[0]), words_of(found[0])


def assert_harmless(result, *notes: str) -> None:
    """The program ended well, and got exactly the notes with these ids."""
    verdict = result.verdict()
    assert (result.returncode, problems(verdict)) == (0, []), result.stdout + result.stderr
    assert {finding["id"] for finding in verdict["findings"]} == set(notes), verdict["findings"]
