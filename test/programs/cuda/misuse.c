/* Scenarios that hand the driver pointers which cannot be read. It refuses NULL, and crashes on the rest. */
#include "scenario.h"

#include <err.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void load_with_nulls(const void *image)
{
    CUmodule module;
    CUlibrary library;
    CUjit_option option = CU_JIT_OPTIMIZATION_LEVEL;
    TRY(cuModuleLoad, &module, NULL);
    TRY(cuModuleLoadData, NULL, image);
    TRY(cuModuleLoadData, &module, NULL);
    TRY(cuModuleLoadDataEx, &module, image, 1, NULL, (void *[]){NULL});
    TRY(cuModuleLoadDataEx, &module, image, 1, &option, NULL);
    TRY(cuLibraryLoadData, NULL, image, NULL, NULL, 0, NULL, NULL, 0);
    TRY(cuLibraryLoadData, &library, NULL, NULL, NULL, 0, NULL, NULL, 0);
}

static void look_up_with_nulls(CUmodule module, CUlibrary library)
{
    CUfunction function;
    CUkernel kernel;
    CUdeviceptr address;
    TRY(cuModuleGetFunction, NULL, module, "scale");
    TRY(cuModuleGetFunction, &function, NULL, "scale");
    TRY(cuModuleGetFunction, &function, module, NULL);
    TRY(cuModuleGetGlobal, &address, NULL, module, NULL);
    TRY(cuLibraryGetKernel, &kernel, NULL, "scale");
    TRY(cuLibraryGetKernel, &kernel, library, NULL);
}

static void launch_with_nulls(CUfunction scale)
{
    CUdeviceptr values = upload_values();
    void *arguments[] = {&values, &(float){2}, &(unsigned){1}}, *incomplete[] = {&values, NULL, &(unsigned){1}};
    TRY(cuMemAlloc, NULL, VALUES_SIZE);
    TRY(cuMemcpyHtoD, values, NULL, VALUES_SIZE);
    TRY(cuLaunchKernel, NULL, 1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL);
    TRY(cuLaunchKernel, scale, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
    TRY(cuLaunchKernel, scale, 1, 1, 1, 1, 1, 1, 0, NULL, incomplete, NULL);
    TRY(cuLaunchKernelEx, NULL, scale, arguments, NULL);
}

void pass_nulls(char **words)
{
    start_driver();
    load_with_nulls(read_file(words[0]).data);
    look_up_with_nulls(load_module(words[0]), open_library(words[0]));
    launch_with_nulls(load_function(words[0], "scale"));
}

/* Launches with a global, and again once it cannot be read, with an empty grid for the driver to refuse. */
void pass_protected_global(char **words)
{
    enum {
        LARGEST_PAGE = 65536
    };
    static char room[2 * LARGEST_PAGE];
    start_driver();
    CUfunction scale = load_function(words[0], "scale");
    CUdeviceptr *values = (CUdeviceptr *)(room + -(uintptr_t)room % LARGEST_PAGE);
    *values = upload_values();
    void *arguments[] = {values, &(float){2}, &(unsigned){1}};
    for (int i = 0; i < 4; i++)
        MUST(cuLaunchKernel, scale, 1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL);
    if (mprotect(values, LARGEST_PAGE, PROT_NONE) != 0)
        err(2, "mprotect");
    TRY(cuLaunchKernel, scale, 0, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL);
    mprotect(values, LARGEST_PAGE, PROT_READ | PROT_WRITE);
}

/* The first half of an image, placed so that the byte after it cannot be read. */
static const void *first_half_before_hole(struct bytes image)
{
    size_t page = sysconf(_SC_PAGESIZE), kept = image.size / 2 & ~(size_t)15;
    size_t room = (image.size / page + 1) * page;
    /* The hole stays reserved, or the driver's next mapping could fill it. */
    uint8_t *start = mmap(NULL, 2 * room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED || mprotect(start, room, PROT_READ | PROT_WRITE) != 0)
        err(2, "mmap");
    return memcpy(start + room - kept, image.data, kept);
}

void load_cut_short(char **words)
{
    start_driver();
    const void *image = first_half_before_hole(read_file(words[1]));
    if (strcmp(words[0], "library") == 0) {
        CUlibrary library;
        CUkernel kernel;
        MUST(cuLibraryLoadData, &library, image, NULL, NULL, 0, NULL, NULL, 0);
        MUST(cuLibraryGetKernel, &kernel, library, "scale");
    } else {
        CUmodule module;
        MUST(cuModuleLoadData, &module, image);
    }
}
