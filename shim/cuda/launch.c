/* A launch's geometry and argument bytes. The driver takes arguments without sizes, so those are learnt per kernel. */
#include "shim/cuda/cuda.h"
#include "shim/host/address_map.h"
#include "shim/host/peek.h"

enum {
    MOST_QUESTIONS = 3,
    MOST_PARAMETERS = 8192,
    MOST_ATTRIBUTES = 32,
    MOST_EXTRA_ENTRIES = 8,
    LARGEST_ARGUMENTS = 32768,
};

/*
 * A question that fails leaves a line in the driver's log, and the only way to count parameters is to ask for one too
 * many. So the image is tried first, and the driver is not asked at all while its log goes to a file.
 */
static void ask_for_layout(const struct call *call, struct kernel *kernel)
{
    if (__atomic_load_n(&kernel->questions, __ATOMIC_RELAXED) >= MOST_QUESTIONS)
        return;
    __atomic_add_fetch(&kernel->questions, 1, __ATOMIC_RELAXED);
    CUresult (*ask)(uintptr_t, size_t, size_t *, size_t *) =
        call_sibling(call, kernel->is_library_kernel ? "cuKernelGetParamInfo" : "cuFuncGetParamInfo");
    struct image_parameter *parameters =
        ask && !cuda_log_goes_to_file() ? malloc(MOST_PARAMETERS * sizeof *parameters) : NULL;
    for (unsigned count = 0; parameters && count < MOST_PARAMETERS; count++) {
        size_t offset, size;
        CUresult status = ask(kernel->handle, count, &offset, &size);
        if (status == CUDA_ERROR_INVALID_VALUE)
            kernels_set_layout(kernel, parameters, count);
        if (status != CUDA_SUCCESS)
            break;
        parameters[count] = (struct image_parameter){(uint32_t)offset, (uint32_t)size};
    }
    free(parameters);
}

/* NVIDIA's libraries get some handles through private entry points. Such a handle may be of either kind. */
static void ask_for_name(const struct call *call, uintptr_t handle)
{
    for (int is_library = 0; is_library < 2 && !cuda_log_goes_to_file(); is_library++) {
        CUresult (*ask)(const char **, uintptr_t) =
            call_sibling(call, is_library ? "cuKernelGetName" : "cuFuncGetName");
        const char *name = NULL;
        struct kernel *kernel =
            ask && ask(&name, handle) == CUDA_SUCCESS && name ? kernels_add_and_record(handle, 0, name) : NULL;
        if (kernel) {
            kernel->is_library_kernel = is_library;
            return;
        }
    }
    struct kernel *unnamed = kernels_add(handle, 0, (struct bytes){0});
    if (unnamed)
        unnamed->questions = MOST_QUESTIONS;
}

static struct kernel *find_kernel(const struct call *call, uintptr_t handle)
{
    struct kernel *kernel = kernels_find(handle);
    if (!kernel && peek_extent((const void *)handle, 1)) {
        ask_for_name(call, handle);
        kernel = kernels_find(handle);
    }
    if (kernel && !__atomic_load_n(&kernel->layout, __ATOMIC_ACQUIRE))
        ask_for_layout(call, kernel);
    return kernel;
}

static void put_triple(struct record_writer *record, enum field field, unsigned x, unsigned y, unsigned z)
{
    record_put_number(record, field, x);
    record_put_number(record, field, y);
    record_put_number(record, field, z);
}

static void put_configuration(struct record_writer *record, uintptr_t address)
{
    CUlaunchConfig config;
    if (!peek(&config, address, sizeof config))
        return;
    put_triple(record, FIELD_GRID, config.gridDimX, config.gridDimY, config.gridDimZ);
    put_triple(record, FIELD_BLOCK, config.blockDimX, config.blockDimY, config.blockDimZ);
    record_put_number(record, FIELD_SHARED, config.sharedMemBytes);
    record_put_number(record, FIELD_STREAM, (uintptr_t)config.hStream);
    CUlaunchAttribute attribute;
    for (unsigned i = 0; i < config.numAttrs && i < MOST_ATTRIBUTES; i++) {
        if (!peek(&attribute, (uintptr_t)config.attrs + i * sizeof attribute, sizeof attribute))
            return;
        if (attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
            record_put_number(record, FIELD_COOPERATIVE, attribute.value.cooperative != 0);
        if (attribute.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
            put_triple(record, FIELD_CLUSTER, attribute.value.clusterDim.x, attribute.value.clusterDim.y,
                       attribute.value.clusterDim.z);
    }
}

/* Laid out as the kernel receives them. One that cannot be read stays zero, and marks the record as cut. */
static struct bytes put_listed_arguments(struct record_writer *record, const struct kernel_layout *layout,
                                         uintptr_t list)
{
    if (!layout || layout->size > LARGEST_ARGUMENTS)
        return (struct bytes){0};
    size_t list_size = layout->count * sizeof(uintptr_t);
    bool is_readable = layout->count == 0 || (list && peek_extent((const void *)list, list_size) == list_size);
    uint8_t *packed = is_readable ? record_reserve_bytes(record, FIELD_ARGUMENTS, layout->size) : NULL;
    if (!packed)
        return (struct bytes){0};
    memset(packed, 0, layout->size);
    bool is_whole = true;
    for (unsigned i = 0; i < layout->count; i++)
        is_whole &=
            peek(packed + layout->parameters[i].offset, ((const uintptr_t *)list)[i], layout->parameters[i].size);
    if (!is_whole)
        record_put_number(record, FIELD_CUT, 1);
    return (struct bytes){packed, layout->size};
}

/* `extra` is a list of keys and values that gives the arguments as one buffer. */
static struct bytes put_packed_arguments(struct record_writer *record, uintptr_t extra)
{
    uintptr_t buffer = 0, size = 0, entry[2];
    for (size_t i = 0; i < MOST_EXTRA_ENTRIES && peek(entry, extra + i * sizeof entry, sizeof entry); i++) {
        if (entry[0] == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT)
            buffer = entry[1];
        else if (entry[0] == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT)
            size = peek_word(entry[1]);
        else
            break;
    }
    struct bytes packed = peek_bytes(buffer, size <= LARGEST_ARGUMENTS ? size : 0);
    if (packed.size)
        record_put_bytes(record, FIELD_ARGUMENTS, packed);
    return packed;
}

void cuda_launch_begins(struct call *call)
{
    struct kernel *kernel = find_kernel(call, call_argument(call, FIELD_KERNEL));
    kernels_note_launch(call, kernel);
    uintptr_t configuration = call_argument(call, FIELD_CONFIGURATION);
    if (configuration)
        put_configuration(&call->record, configuration);

    uintptr_t list = call_argument(call, FIELD_ARGUMENTS), extra = list ? 0 : call_argument(call, FIELD_EXTRA);
    const struct kernel_layout *layout = kernel ? __atomic_load_n(&kernel->layout, __ATOMIC_ACQUIRE) : NULL;
    address_map_note_words(extra ? put_packed_arguments(&call->record, extra)
                                 : put_listed_arguments(&call->record, layout, list));
}
