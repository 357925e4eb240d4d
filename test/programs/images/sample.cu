/* Kernels and globals whose names and layouts the image readers must recover. Compiles as CUDA and as HIP. */
#ifdef __HIP__
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __constant__ __attribute__((constant))
#define __shared__ __attribute__((shared))
#endif

struct extent {
    double scale;
    int sides[3];
};

struct large {
    int values[2000];
};

__device__ int counter;
__device__ float table[16] = {1, 2};
__constant__ double weights[3];

__device__ __attribute__((noinline)) float weigh(float value)
{
    return value * weights[counter] + table[counter];
}

extern "C" __global__ void mixed(char tag, float *out, short count, extent shape, float factor)
{
    out[count] = weigh(factor) + tag + shape.scale + shape.sides[2];
}

extern "C" __global__ void mixed_none()
{
    /* Larger than the image, so that a reader that took it for file contents would overshoot. */
    static volatile __shared__ int scratch[10000];
    scratch[counter] = 1;
    counter = scratch[0];
}

#ifndef __HIP__
/* More than 4 KiB of parameters are described by a different table. */
extern "C" __global__ void wide(int *out, large data)
{
    *out = data.values[counter];
}
#endif

namespace shapes
{
template <typename Value>
__global__ void fill(Value *out, Value value)
{
    *out = value;
}

template __global__ void fill<int>(int *, int);
} // namespace shapes
