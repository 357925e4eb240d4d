/* For test/programs/replay/opencl.c, whose launches have 16 by 4 work-items at offset (8, 1). */
#define ARGUMENTS                                                                                                      \
    global int *first, global int *again, global float *out, global int *none, int count, local int *scratch
#define ITEM ((get_global_id(1) - 1) * 16 + get_global_id(0) - 8)
#ifndef FACTOR
#define FACTOR 3
#endif

kernel void scales(ARGUMENTS)
{
    first[ITEM] = FACTOR * again[ITEM] + ITEM;
}

kernel void rounds(ARGUMENTS)
{
    float x = first[ITEM] + ITEM * 0.37f;
    out[ITEM] = exp(sin(x)) * pow(x, 1.3f) + log(x + 1);
}

kernel void overruns(ARGUMENTS)
{
    for (int index = ITEM; index <= count; index += 64)
        out[index] = index;
}
