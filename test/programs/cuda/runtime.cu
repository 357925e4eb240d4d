// An ordinary nvcc program, with the static CUDA runtime. Given "host-memory", it passes the kernel a host pointer.
#include "kernels/scale.cu"

#include <cstdio>
#include <cstdlib>
#include <cstring>

static void exit_on_failure(const char *name, cudaError_t result)
{
    if (result == cudaSuccess)
        return;
    printf("%s: %d\n", name, result);
    exit(1);
}

#define MUST(call, ...) exit_on_failure(#call, call(__VA_ARGS__))

int main(int word_count, char **words)
{
    const unsigned count = 256, width = 64;
    const size_t size = count * sizeof(float);
    float *host = static_cast<float *>(malloc(size)), *device;
    for (unsigned index = 0; index < count; index++)
        host[index] = index;

    MUST(cudaMalloc, &device, size);
    MUST(cudaMemcpy, device, host, size, cudaMemcpyHostToDevice);
    bool use_host = word_count > 1 && strcmp(words[1], "host-memory") == 0;
    scale<<<count / width, width>>>(use_host ? host : device, 2, count);
    MUST(cudaGetLastError);
    MUST(cudaDeviceSynchronize);
    MUST(cudaMemcpy, host, device, size, cudaMemcpyDeviceToHost);
    MUST(cudaFree, device);
    printf("last value %g\n", host[count - 1]);
}
