/* The device code, which is both inside the scenarios' program and in a module of its own. */
#include <hip/hip_runtime.h>

__device__ float offset;

extern "C" __global__ void scale(int count, float *values, float factor)
{
    int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < count)
        values[index] = values[index] * factor + offset;
}

template <typename Value>
__global__ void fill(Value *values, Value value)
{
    values[threadIdx.x] = value;
}
