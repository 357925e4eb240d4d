/* As the static CUDA runtime does: one dlsym, then cuGetProcAddress for everything, itself included. */
#include "route.h"

#include <dlfcn.h>
#include <err.h>

#ifndef STREAM_FLAG
#define STREAM_FLAG CU_GET_PROC_ADDRESS_DEFAULT
#endif

/* From 13000 on, cuCtxSynchronize and cuCtxGetDevice resolve to forms that cuda.h declares under other names. */
enum {
    ABI_VERSION = 12090
};

static __typeof__(cuGetProcAddress) *get_proc_address;

static void *look_up(const char *name)
{
    void *address = NULL;
    CUdriverProcAddressQueryResult status;
    exit_on_failure("cuGetProcAddress", get_proc_address(name, &address, ABI_VERSION, STREAM_FLAG, &status));
    if (!address)
        errx(2, "the driver has no %s", name);
    return address;
}

void *route_find(const char *name, const char *symbol)
{
    (void)symbol;
    if (!get_proc_address) {
        void *driver = dlopen("libcuda.so.1", RTLD_NOW);
        get_proc_address = driver ? dlsym(driver, "cuGetProcAddress_v2") : NULL;
        if (!get_proc_address)
            errx(2, "%s", dlerror());
        get_proc_address = look_up("cuGetProcAddress");
    }
    return look_up(name);
}
