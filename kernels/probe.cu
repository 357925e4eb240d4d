// The kernel that `cltrace-report doctor` gives to NVRTC and to hiprtc.
extern "C" __global__ void probe(unsigned *out, unsigned seed)
{
    unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
    out[index] = index * index + seed;
}
