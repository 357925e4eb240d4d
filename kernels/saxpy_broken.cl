/* saxpy.cl with a misspelt name, so that it fails to build. */
__kernel void saxpy(float factor, __global const float *x, __global float *y, uint count)
{
    size_t index = get_global_id(0);
    if (index < count)
        y[index] += factr * x[index];
}
