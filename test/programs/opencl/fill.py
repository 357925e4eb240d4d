"""Builds the kernel `fill` with pyopencl, from a .cl file or from a binary, and runs it."""

import sys
from pathlib import Path

import numpy as np
import pyopencl as cl

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
contents = Path(sys.argv[1]).read_bytes()
if sys.argv[1].endswith(".cl"):
    program = cl.Program(context, contents.decode()).build()
else:
    program = cl.Program(context, context.devices, [contents]).build()

values = np.zeros(64, np.int32)
buffer = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, values.nbytes)
program.fill(queue, values.shape, None, buffer)
cl.enqueue_copy(queue, values, buffer)
print("last value", values[-1])
