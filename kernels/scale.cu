// The kernels that the CUDA scenarios run. scale.ptx holds the same ones, for machines without nvcc.
extern "C" {

__device__ float scale_bias = 1.0f;

__global__ void scale(float *values, float factor, unsigned count)
{
    unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < count)
        values[index] = values[index] * factor + scale_bias;
}

struct label {
    const void *owner;
    unsigned long long serial;
};

// Follows neither `number` nor `label.owner`, so either may hold a host address.
__global__ void stamp(unsigned long long *out, unsigned long long number, struct label label)
{
    *out = number + label.serial;
}
}
