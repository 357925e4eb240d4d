/* Each changes one word, byte_offset bytes into a buffer. */
__kernel void add(__global uint *values, long byte_offset, uint amount)
{
    values[byte_offset / 4] = values[0] + amount;
}

__kernel void flip(__global uint *values, long byte_offset, uint amount)
{
    values[byte_offset / 4] = values[0] ^ amount;
}

__kernel void scatter(__global uint *values, long byte_offset, uint amount)
{
    values[byte_offset / 4] = values[0] | amount;
}
