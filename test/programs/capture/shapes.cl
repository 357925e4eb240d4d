/* Kernels for the less common arguments of test/programs/replay/opencl.c. */
#define ITEM ((get_global_id(1) - 1) * 16 + get_global_id(0) - 8)

struct node {
    global struct node *next;
    ulong value;
};

kernel void walks(global struct node *node)
{
    for (ulong sum = 0; ITEM == 0 && node; node = node->next)
        node->value = sum += node->value;
}

kernel void shifts(global int *to, global int *from)
{
    to[ITEM + 100] = from[ITEM] + ITEM;
}

kernel void samples(read_only image2d_t image, sampler_t sampler)
{
    if (read_imagei(image, sampler, (int2)(40, 40)).x != 1)
        *(volatile global int *)16 = 1;
}

kernel void stirs(global uint *state)
{
    uint mixed = (state[get_global_id(0)] + get_global_id(0) + 1) * 2654435761u;
    state[get_global_id(0)] = (mixed ^ mixed >> 15) * 2246822519u;
}
