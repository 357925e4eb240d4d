"""Loads a module from the kind of place that its argument names, and prints the stack as Python itself sees it.

It runs on Python 3.8 and later, with the standard library alone.
"""

from __future__ import annotations

import asyncio
import atexit
import ctypes
import json
import os
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from typing import Any

releasing = ctypes.CDLL("libcuda.so.1").cuModuleLoadData
holding = ctypes.PyDLL("libcuda.so.1").cuModuleLoadData
libc = ctypes.CDLL(None)
module = ctypes.byref(ctypes.c_void_p())


def print_stack() -> None:
    frames = traceback.walk_stack(sys._getframe(1))
    print(json.dumps([[frame.f_code.co_filename, line, frame.f_code.co_name] for frame, line in frames]), flush=True)


def load(call: Callable[..., int] = releasing) -> None:
    _ = call(module, b"no image"), print_stack()


def define(file: str, source: str, name: str = "run") -> Any:
    names: dict[str, Any] = {}
    exec(compile(source, file, "exec"), names)
    return names[name]


def forwarder(file: str, depth: int = 1) -> Any:
    return define(file, f"def run(then, depth={depth}):\n    return run(then, depth - 1) if depth > 1 else then()\n")


def library_loader() -> Callable[[], None]:
    source = "def run(call, module, show):\n    return lambda: (call(module, b'no image'), show())\n"
    loader: Callable[[], None] = define("/env/site-packages/gpu/driver.py", source)(releasing, module, print_stack)
    return loader


def plain() -> None:
    load()


def holding_the_gil() -> None:
    load(holding)


def inside_libraries() -> None:
    steps = [forwarder(file) for file in ("<generated>", "/tmp/torchinductor_me/ab/c.py", "/usr/lib/python3.9/a.py")]
    deep = forwarder("/usr/lib/python3/dist-packages/nn/module.py", 200)
    loader = library_loader()
    for step in (deep, *steps, forwarder("<string>", 9)):
        loader = define("<bind>", "def run(step, then):\n    return lambda: step(then)\n")(step, loader)
    loader()


def recursive() -> None:
    forwarder("mine.py", 50)(load)


class Loading:
    def __init__(self) -> None:
        load()


def specialized() -> None:
    """Often enough for the interpreter to rewrite its instructions, and to put a frame of its own under __init__."""
    for _ in range(100):
        Loading()


def suspended() -> None:
    def generate() -> Iterator[None]:
        yield load()
        yield load()

    async def wait() -> None:
        await asyncio.sleep(0)
        _ = [None for _ in generate()]

    asyncio.run(wait())


def long_jumps() -> None:
    """Lines that lie far apart, run backwards and have much code between them."""
    gap, filler = "\n" * 5000, "    x = [then, then.__name__, 1 + len(str(then))]" + "; x = str(x)[:9]" * 99
    body = f"    then(){gap}{filler}\n    then()\n    max({gap}then() or 0,\n1, key=lambda _: then() or 0)\n"
    cleanup = "    try:\n        1 / 0\n    except ZeroDivisionError:\n        then()\n    finally:\n        then()\n"
    loop = f"    for _ in map(lambda _: then(), 'ab'):{gap}        then()\n"
    define("long.py", f"def run(then):\n{body}{cleanup}{loop}")(load)


def wide_names() -> None:
    for word in ("größe", "模型", "𠮷田"):
        define(f"/home/{word}/{word}.py", f"def {word}(then):\n    then()\n", word)(load)


def odd_names() -> None:
    forwarder("/caf\udcc3\udca9.py")(library_loader())
    forwarder("/" + "é" * 5000)(library_loader())
    forwarder("/" + "e" * 5000)(library_loader())


def threads() -> None:
    """Another thread holds the GIL and churns through frames meanwhile."""
    done = threading.Event()

    def churn() -> None:
        while not done.is_set():
            forwarder("churn.py", 20)(list)

    threading.stack_size(256 << 10)
    busy, loading = threading.Thread(target=churn), threading.Thread(target=specialized)
    busy.start()
    loading.start()
    loading.join()
    done.set()
    busy.join()


def forked() -> None:
    if os.fork() == 0:
        load()
        os._exit(0)
    os.wait()


def exiting() -> None:
    atexit.register(load)


def foreign_thread() -> None:
    thread = ctypes.c_ulong()
    libc.pthread_create(ctypes.byref(thread), None, releasing, None)
    libc.pthread_join(thread, None)


def finalized() -> None:
    libc["__cxa_atexit"](releasing, None, None)


def daemons() -> None:
    """Threads that are still loading while the interpreter frees their frames."""
    started = threading.Barrier(5)

    def keep_loading() -> None:
        releasing(module, b"no image")
        started.wait()
        while True:
            releasing(module, b"no image")

    for _ in range(started.parties - 1):
        threading.Thread(target=keep_loading, daemon=True).start()
    started.wait()


if __name__ == "__main__":
    globals()[sys.argv[1]]()
