"""Reading the whole of each recorded call site."""

import json

from harness import BUILD, run

PROGRAMS = BUILD / "test/programs/site"


def sites_of(result):
    printed = run([PROGRAMS / "print_sites", result.folder])
    assert printed.returncode == 0, printed.stderr + result.stderr
    return [json.loads(line) for line in printed.stdout.splitlines()]
