/* The kernel that `cltrace-report doctor` runs. probe.cu and probe.ptx compute the same. */
__kernel void probe(__global uint *out, uint seed)
{
    uint index = get_global_id(0);
    out[index] = index * index + seed;
}
