"""
A stand-in for `apptainer exec --cleanenv IMAGE COMMAND...` that needs no privilege. IMAGE is a folder of libraries.

It checks each bind, runs the environment scripts among them, and puts each bind's source in place of its destination.
"""

import os
import sys
from pathlib import Path

words = sys.argv[sys.argv.index("exec") + 1 :]
binds: dict[str, Path] = {}
env = {"PATH": os.defpath}
while words[0].startswith("-"):
    option = words.pop(0)
    if option == "--bind":
        for bind in words.pop(0).split(","):
            source, destination, *flags = bind.split(":")
            assert flags in ([], ["ro"]), bind
            binds[destination] = Path(source).absolute()
            assert binds[destination].exists(), bind
    elif option == "--env":
        name, _, value = words.pop(0).partition("=")
        env[name] = value

script = "".join(source.read_text() for inside, source in binds.items() if inside.startswith("/.singularity.d/env/"))
for inside, outside in binds.items():
    script = script.replace(inside, str(outside))
os.execve("/bin/sh", ["sh", "-c", script + 'exec "$@"', "sh", *words[1:]], {**env, "LD_LIBRARY_PATH": words[0]})
