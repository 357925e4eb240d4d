/* Waiting for and reading the memory of CUDA and HIP, whose calls for that are declared alike. */
#include <cuda.h>

#include "shim/blame/marker.h"
#include "shim/capture/allocations.h"
#include "shim/capture/globals.h"
#include "shim/hip/hip.h"

enum {
    HIP_COPY_ANY_DIRECTION = 4
};

static struct {
    int (*is_capturing)(uintptr_t stream, int *status);
    int (*query)(uintptr_t stream);
    int (*synchronise)(uintptr_t stream);
    int (*copy)(void *to, uint64_t from, size_t size, uintptr_t stream);
    int (*hip_copy)(void *to, uint64_t from, size_t size, int direction, uintptr_t stream);
    int (*clear_last_error)(void); /* NULL unless the API keeps one, and it was clear */
} driver;

static bool is_hip(const struct snapshot *snapshot)
{
    return snapshot->call->binding->info->api == API_HIP;
}

/* HIP keeps the latest failure for the program to fetch, and the shim's own questions must leave none. */
static int unnoticed(int status)
{
    if (status && driver.clear_last_error)
        driver.clear_last_error();
    return status;
}

static bool open_stream(struct snapshot *snapshot)
{
    const struct call *call = snapshot->call;
    bool hip = is_hip(snapshot);
    int (*peek_last_error)(void) = hip ? call_sibling(call, "hipPeekAtLastError") : NULL;
    if (peek_last_error && peek_last_error())
        return snapshot_fails(snapshot, "the program had not yet fetched an earlier error");
    driver.clear_last_error = hip ? call_sibling(call, "hipGetLastError") : NULL;
    driver.is_capturing = call_sibling(call, hip ? "hipStreamIsCapturing" : "cuStreamIsCapturing");
    driver.query = call_sibling(call, hip ? "hipStreamQuery" : "cuStreamQuery");
    driver.synchronise = call_sibling(call, hip ? "hipStreamSynchronize" : "cuStreamSynchronize");
    driver.copy = hip ? NULL : call_sibling(call, "cuMemcpyAsync");
    driver.hip_copy = hip ? call_sibling(call, "hipMemcpyAsync") : NULL;
    if (!driver.is_capturing || !driver.query || !driver.synchronise || !(driver.copy || driver.hip_copy))
        return snapshot_fails(snapshot, "the driver is too old");
    if (record_find(snapshot->entry, FIELD_ARGUMENTS).kind != VALUE_BYTES || record_number(snapshot->entry, FIELD_CUT))
        return snapshot_fails(snapshot, "its arguments could not be read");

    if (!snapshot->stream && *call->binding->suffix)
        snapshot->stream = STREAM_PER_THREAD;
    int is_capturing = 0;
    return snapshot_check(snapshot, "the work before it",
                          unnoticed(driver.is_capturing(snapshot->stream, &is_capturing))) &&
           (!is_capturing || snapshot_fails(snapshot, "the program was recording a graph"));
}

static void close_stream(void)
{
}

static int poll_stream(const struct snapshot *snapshot)
{
    int status = driver.query(snapshot->stream);
    if (status == CUDA_ERROR_NOT_READY)
        return unnoticed(WORK_IS_PENDING);
    return unnoticed(status);
}

/* A copy from an address that the driver does not know would be taken for one from the host, and crash. */
static bool holds(const struct snapshot *snapshot, const struct kept_region *region, uintptr_t context)
{
    (void)context;
    if (is_hip(snapshot)) {
        int (*find)(uint64_t *, size_t *, uint64_t) = call_sibling(snapshot->call, "hipMemGetAddressRange");
        return region->type != CAPTURE_DEVICE || !find ||
               !unnoticed(find(&(uint64_t){0}, &(size_t){0}, region->address));
    }
    __typeof__(&cuPointerGetAttributes) ask = SIBLING(snapshot->call, cuPointerGetAttributes);
    unsigned first = 0, last = 0;
    CUpointer_attribute type = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    return ask && !ask(1, &type, (void *[]){&first}, region->address) &&
           !ask(1, &type, (void *[]){&last}, region->address + region->size - 1) && first && last;
}

static void add_global(struct snapshot *snapshot, struct bytes name, uint64_t address, uint64_t size)
{
    if (address && size)
        snapshot_add(snapshot,
                     (struct kept_region){.type = CAPTURE_GLOBAL, .address = address, .size = size, .name = name});
}

static void add_registered_global(void *context, uintptr_t host_address, const struct hip_symbol *symbol)
{
    struct snapshot *snapshot = context;
    int (*find)(uint64_t *, uintptr_t) = call_sibling(snapshot->call, "hipGetSymbolAddress");
    uint64_t address = 0;
    if (find && !unnoticed(find(&address, host_address)))
        add_global(snapshot, symbol->name, address, symbol->size);
}

static void add_module_globals(struct snapshot *snapshot)
{
    typedef int finder(uint64_t * address, size_t * size, uintptr_t program, const char *name);
    const struct kernel *kernel = snapshot->kernel;
    struct global_names *globals = globals_of(kernel);
    finder *find = call_sibling(snapshot->call, is_hip(snapshot)            ? "hipModuleGetGlobal"
                                                : kernel->is_library_kernel ? "cuLibraryGetGlobal"
                                                                            : "cuModuleGetGlobal_v2");
    finder *find_managed = kernel->is_library_kernel ? call_sibling(snapshot->call, "cuLibraryGetManaged") : NULL;
    for (size_t index = 0; globals && find && index < globals->names.count; index++) {
        char *name = globals->names.items[index];
        uint64_t address = 0;
        size_t size = 0;
        if (*name && (!unnoticed(find(&address, &size, kernel->program, name)) ||
                      (find_managed && !find_managed(&address, &size, kernel->program, name))))
            add_global(snapshot, bytes_of(name), address, size);
        else
            *name = '\0';
    }
}

/* Globals come first, so that a pointer to one finds it under its name. */
static void add_roots(struct snapshot *snapshot)
{
    if (!is_hip(snapshot) || !hip_each_global(snapshot->kernel->program, add_registered_global, snapshot))
        add_module_globals(snapshot);
    allocations_follow_arguments(snapshot, record_find(snapshot->entry, FIELD_ARGUMENTS).bytes);
}

/* On the launch's own stream, which is idle: the default stream would wait for the others. */
static int read_memory(const struct snapshot *snapshot, const struct kept_region *region, uint8_t *out)
{
    int status = driver.copy
                     ? driver.copy(out, region->address, region->size, snapshot->stream)
                     : driver.hip_copy(out, region->address, region->size, HIP_COPY_ANY_DIRECTION, snapshot->stream);
    return unnoticed(status ?: driver.synchronise(snapshot->stream));
}

const struct device_access module_access = {open_stream, close_stream, poll_stream, holds, add_roots, read_memory};
