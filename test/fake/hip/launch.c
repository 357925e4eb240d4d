/* Launches. No kernel runs, but one that is given an address out of the device's reach faults. */
#include <sys/mman.h>
#include <unistd.h>

#include "runtime.h"

enum {
    EXTRA_BUFFER = 1,
    EXTRA_END = 3,
};

static bool faults_on(const char *address)
{
    unsigned char resident;
    bool is_mapped = mincore((void *)((uintptr_t)address & -(uintptr_t)sysconf(_SC_PAGESIZE)), 1, &resident) == 0;
    return is_mapped && !device_reaches(address, 1) && !reads_pageable_memory();
}

/* Machine code does not say what an argument is for. A negative word after a device pointer is taken for its offset. */
static bool strays(const char *pointer, intptr_t offset)
{
    return offset < 0 && device_reaches(pointer, 1) && !device_reaches(pointer + offset, 1);
}

static const char *packed_arguments(void **extra)
{
    for (; extra && (uintptr_t)extra[0] != EXTRA_END; extra += 2)
        if ((uintptr_t)extra[0] == EXTRA_BUFFER)
            return extra[1];
    return NULL;
}

static bool fits_dispatch_packet(struct shape shape)
{
    return (uint64_t)shape.grid.x * shape.block.x <= UINT32_MAX &&
           (uint64_t)shape.grid.y * shape.block.y <= UINT32_MAX && (uint64_t)shape.grid.z * shape.block.z <= UINT32_MAX;
}

int launch(const void *handle, struct shape shape, void **arguments, void **extra)
{
    struct kernel kernel;
    int status = find_kernel(handle, &kernel);
    REQUIRE(status == SUCCESS, status);
    uint64_t threads = (uint64_t)shape.block.x * shape.block.y * shape.block.z;
    REQUIRE(threads && threads <= MOST_THREADS && shape.grid.x && shape.grid.y && shape.grid.z, INVALID_CONFIGURATION);
    REQUIRE(fits_dispatch_packet(shape), INVALID_CONFIGURATION);
    REQUIRE(shape.shared <= MOST_SHARED, INVALID_VALUE);

    const char *packed = packed_arguments(extra);
    const char *previous = NULL;
    bool faults = false;
    for (int index = 0; index < kernel.count; index++) {
        const void *value = arguments ? arguments[index] : packed ? packed + kernel.parameters[index].offset : NULL;
        REQUIRE(value, INVALID_VALUE);
        const char *word = kernel.parameters[index].size == sizeof word ? *(const char *const *)value : NULL;
        faults |= faults_on(word) || strays(previous, (intptr_t)word);
        previous = word;
    }
    queue_launch(shape.stream, faults);
    return answer(SUCCESS);
}

static struct shape pushed;

// NOLINTBEGIN(bugprone-reserved-identifier): the runtime's own names
EXPORT int __hipPushCallConfiguration(struct dim3 grid, struct dim3 block, size_t shared, void *stream)
{
    pushed = (struct shape){grid, block, shared, stream};
    return answer(SUCCESS);
}

EXPORT int __hipPopCallConfiguration(struct dim3 *grid, struct dim3 *block, size_t *shared, void **stream)
{
    *grid = pushed.grid;
    *block = pushed.block;
    *shared = pushed.shared;
    *stream = pushed.stream;
    return answer(SUCCESS);
}
// NOLINTEND(bugprone-reserved-identifier)

EXPORT int hipLaunchKernel(const void *stub, struct dim3 grid, struct dim3 block, void **arguments, size_t shared,
                           void *stream)
{
    return launch(stub, (struct shape){grid, block, shared, stream}, arguments, NULL);
}

EXPORT __typeof__(hipLaunchKernel) hipLaunchKernel_spt __attribute__((alias("hipLaunchKernel")));
EXPORT __typeof__(hipLaunchKernel) hipLaunchCooperativeKernel __attribute__((alias("hipLaunchKernel")));

/* The flags come last, so a shim that hands on too few words spoils them. */
EXPORT int hipExtLaunchKernel(const void *stub, struct dim3 grid, struct dim3 block, void **arguments, size_t shared,
                              void *stream, void *start, void *stop, int flags)
{
    REQUIRE(!start == !stop && (flags == 0 || flags == 1), INVALID_VALUE);
    return hipLaunchKernel(stub, grid, block, arguments, shared, stream);
}

EXPORT int hipModuleLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                                 unsigned block_y, unsigned block_z, unsigned shared, void *stream, void **arguments,
                                 void **extra)
{
    struct shape shape = {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared, stream};
    return launch(function, shape, arguments, extra);
}

EXPORT int hipExtModuleLaunchKernel(void *function, unsigned threads_x, unsigned threads_y, unsigned threads_z,
                                    unsigned block_x, unsigned block_y, unsigned block_z, size_t shared, void *stream,
                                    void **arguments, void **extra, void *start, void *stop, unsigned flags)
{
    REQUIRE(!start == !stop && flags <= 1, INVALID_VALUE);
    struct shape shape = {{threads_x, threads_y, threads_z}, {block_x, block_y, block_z}, shared, stream};
    return launch(function, shape, arguments, extra);
}

EXPORT __typeof__(hipExtModuleLaunchKernel) with_cpp_linkage __asm__(
    "_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j")
    __attribute__((alias("hipExtModuleLaunchKernel")));
