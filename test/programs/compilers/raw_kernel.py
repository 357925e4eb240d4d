"""Runs a CuPy RawKernel that doubles an array; with the argument `broken`, one that does not compile."""

import sys

import cupy

SOURCE = """extern "C" __global__ void twice(float *values)
{
    values[threadIdx.x] *= FACTOR;
}
"""

kernel = cupy.RawKernel(SOURCE.replace("FACTOR", "fcator" if "broken" in sys.argv else "2"), "twice")
values = cupy.arange(4, dtype=cupy.float32)
try:
    kernel((1,), (4,), (values,))
except cupy.cuda.compiler.CompileException:
    print("it did not compile")
    sys.exit(1)
print(values.get().tolist())
