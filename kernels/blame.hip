/* Each changes one word, byte_offset bytes into a buffer. */
#include <hip/hip_runtime.h>

extern "C" __global__ void add(uint32_t *values, int64_t byte_offset, uint32_t amount)
{
    values[byte_offset / 4] = values[0] + amount;
}

extern "C" __global__ void flip(uint32_t *values, int64_t byte_offset, uint32_t amount)
{
    values[byte_offset / 4] = values[0] ^ amount;
}

extern "C" __global__ void scatter(uint32_t *values, int64_t byte_offset, uint32_t amount)
{
    values[byte_offset / 4] = values[0] | amount;
}
