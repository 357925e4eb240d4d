/* y = factor * x + y */
__kernel void saxpy(float factor, __global const float *x, __global float *y, uint count)
{
    size_t index = get_global_id(0);
    if (index < count)
        y[index] += factor * x[index];
}
