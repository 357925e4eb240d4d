/* As libgomp does: dlsym of each call's versioned name. */
#include "route.h"

#include <dlfcn.h>
#include <err.h>

void *route_find(const char *name, const char *symbol)
{
    static void *driver;
    if (!driver)
        driver = dlopen("libcuda.so.1", RTLD_LAZY);
    void *address = driver ? dlsym(driver, symbol) : NULL;
    if (!address)
        errx(2, "%s: %s", name, dlerror());
    return address;
}
