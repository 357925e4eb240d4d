/* Another tool's preload, which finds the functions that it stands in front of in the usual way. */
#include <dlfcn.h>
#include <stdio.h>

int cuInit(unsigned flags);
int cuInit(unsigned flags)
{
    puts("cuInit passes the other tool");
    return ((int (*)(unsigned))dlsym(RTLD_NEXT, "cuInit"))(flags);
}

int dlclose(void *handle)
{
    puts("dlclose passes the other tool");
    return ((int (*)(void *))dlsym(RTLD_NEXT, "dlclose"))(handle);
}

/* Heap profilers look the real one up from inside the first allocation. */
void *malloc(size_t size);
void *malloc(size_t size)
{
    static void *(*real)(size_t);
    if (!real)
        real = dlsym(RTLD_NEXT, "malloc");
    return real(size);
}
