/* A stand-in for a GPU library. Each copy says which one was reached. */
#include <stdio.h>

int cuInit(unsigned flags);
int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                   unsigned block_y, unsigned block_z, unsigned shared, void *stream, void **arguments, void **extra);

#ifdef OLD_VERSION
int old_init(unsigned flags);
int old_init(unsigned flags)
{
    printf("cuInit(%u) in the old version\n", flags);
    return 0;
}
__asm__(".symver old_init, cuInit@API_1");
#endif

int cuInit(unsigned flags)
{
    printf("cuInit(%u) in %s\n", flags, LABEL);
    return 0;
}

int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                   unsigned block_y, unsigned block_z, unsigned shared, void *stream, void **arguments, void **extra)
{
    printf("launch %zu %u %u %u %u %u %u %u %zu %d\n", (size_t)function, grid_x, grid_y, grid_z, block_x, block_y,
           block_z, shared, (size_t)stream, !arguments && !extra);
    return 0;
}
