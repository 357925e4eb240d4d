"""A healthy pyopencl program whose kernels are all generated."""

import numpy as np
import pyopencl as cl
import pyopencl.array

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
values = pyopencl.array.to_device(queue, np.arange(1000, dtype=np.int32))
print((2 * values + 1 + values * pyopencl.array.zeros_like(values)).get().sum())
