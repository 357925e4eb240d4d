/* Repeating module loads, library loads and the driver's links. */
#include "tools/replay/code.h"
#include "tools/replay/compiler.h"
#include "tools/replay/module.h"
#include "tools/replay/origin.h"
#include "tools/support/text.h"
#include "tools/symbols/symbols.h"

#define NAMED(option)                                                                                                  \
    {                                                                                                                  \
        option, #option                                                                                                \
    }
static const struct constant numeric_options[] = {
    NAMED(CU_JIT_MAX_REGISTERS),
    NAMED(CU_JIT_THREADS_PER_BLOCK),
    NAMED(CU_JIT_OPTIMIZATION_LEVEL),
    NAMED(CU_JIT_TARGET_FROM_CUCONTEXT),
    NAMED(CU_JIT_TARGET),
    NAMED(CU_JIT_FALLBACK_STRATEGY),
    NAMED(CU_JIT_GENERATE_DEBUG_INFO),
    NAMED(CU_JIT_LOG_VERBOSE),
    NAMED(CU_JIT_GENERATE_LINE_INFO),
    NAMED(CU_JIT_CACHE_MODE),
    NAMED(CU_JIT_FAST_COMPILE),
    NAMED(CU_JIT_LTO),
    NAMED(CU_JIT_FTZ),
    NAMED(CU_JIT_PREC_DIV),
    NAMED(CU_JIT_PREC_SQRT),
    NAMED(CU_JIT_FMA),
    NAMED(CU_JIT_OPTIMIZE_UNUSED_DEVICE_VARIABLES),
    NAMED(CU_JIT_POSITION_INDEPENDENT_CODE),
};
const struct constant_group numeric_jit_options = {numeric_options, COUNT_OF(numeric_options), false};

enum {
    LOG_SIZE = 64 * 1024,
    LOG_OPTIONS = 4
};

/* Static, since a library keeps these pointers, and perhaps the image, for as long as it is loaded. */
static struct {
    CUjit_option names[COUNT_OF(numeric_options) + LOG_OPTIONS];
    void *values[COUNT_OF(numeric_options) + LOG_OPTIONS];
    unsigned count;
    char errors[LOG_SIZE], information[LOG_SIZE];
    uint8_t *image;
} jit;

static void add_option(CUjit_option name, uint64_t value)
{
    jit.names[jit.count] = name;
    jit.values[jit.count++] = (void *)(uintptr_t)value;
}

static void set_options(const struct build *build)
{
    for (size_t index = 0; index < COUNT_OF(numeric_options); index++) {
        array_each (option, &build->jit_options) {
            if (option->option == numeric_options[index].value) {
                add_option(option->option, option->value);
                break;
            }
        }
    }
    add_option(CU_JIT_ERROR_LOG_BUFFER, (uintptr_t)jit.errors);
    add_option(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, LOG_SIZE - 1);
    add_option(CU_JIT_INFO_LOG_BUFFER, (uintptr_t)jit.information);
    add_option(CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, LOG_SIZE - 1);
}

static void unload_last(void)
{
    if (gpu.module)
        gpu.unload.call(gpu.module);
    if (gpu.library)
        gpu.unload_library.call(gpu.library);
    gpu.module = gpu.library = NULL;
    free(jit.image);
    memset(&jit, 0, sizeof jit);
}

int module_find_function(const char *name, void **function, const char **call)
{
    *call = gpu.library ? gpu.library_kernel.name : gpu.module_function.name;
    if (!gpu.library)
        return gpu.module_function.call(function, gpu.module, name);
    void *kernel;
    int status = gpu.library_kernel.call(&kernel, gpu.library, name);
    if (status != CUDA_SUCCESS)
        return status;
    *call = gpu.kernel_function.name;
    return gpu.kernel_function.call(function, kernel);
}

/* A name that is not there says that the code loaded, which is all that is asked here. */
static bool look_up(const char *name, struct step_reply *reply)
{
    void *function;
    const char *call;
    int status = module_find_function(name, &function, &call);
    return status == CUDA_ERROR_NOT_FOUND || step_check(reply, STEP_FAILED, gpu.api, call, status);
}

/* A library is compiled for the device only when something in it is first needed. */
static bool force_load(const struct step *step, struct bytes image, struct step_reply *reply)
{
    ARRAY(const char *) names = {0};
    array_each (kernel, &step->process->kernels)
        if ((*kernel)->build == step->build)
            *array_push(&names) = (*kernel)->name;
    array_each (failure, &step->process->failures)
        if ((*failure)->build == step->build && (*failure)->symbol)
            *array_push(&names) = (*failure)->symbol;

    struct image_contents contents = {0};
    if (names.count == 0)
        image_contents_read(image, &contents);
    array_each (symbol, &contents.symbols)
        if (symbol->is_kernel && names.count == 0)
            *array_push(&names) = symbol->name;

    bool loaded = true;
    array_each (name, &names)
        loaded = loaded && look_up(*name, reply);
    image_contents_free(&contents);
    array_free(&names);
    return loaded;
}

static bool link_inputs(const struct build *build, uint8_t **linked, struct step_reply *reply);

/* The caller frees; NULL if the step has ended. */
static uint8_t *make_from_origin(const struct step *step, struct step_reply *reply)
{
    const struct blob *ptx = origin_ptx(step->origin);
    uint8_t *code = NULL;
    if (step->origin->call.api == API_NVRTC || step->origin->call.api == API_HIPRTC)
        return compiler_remake(step, gpu.architecture, reply);
    if (ptx)
        return (uint8_t *)string_copy(blob_bytes(ptx));
    link_inputs(step->origin, &code, reply);
    return code;
}

static bool load(const struct step *step, struct step_reply *reply)
{
    const struct build_input *input = build_input_of(step->build, INPUT_IMAGE);
    size_t size = 0;
    if (!input)
        return step_end(reply, STEP_SKIPPED, "the trace lacks this module's image");
    if (!(jit.image = step->uses_origin ? make_from_origin(step, reply) : code_read(input, &size, reply)))
        return false;

    if (gpu.load.call)
        return GPU_TRY(reply, STEP_FAILED, load, &gpu.module, jit.image);
    bool has_libraries =
        gpu.load_library.call && gpu.unload_library.call && gpu.library_kernel.call && gpu.kernel_function.call;
    if (step->build->kind != BUILD_LIBRARY || !has_libraries)
        return GPU_TRY(reply, STEP_FAILED, load_with_options, &gpu.module, jit.image, jit.count, jit.names, jit.values);
    return GPU_TRY(reply, STEP_FAILED, load_library, &gpu.library, jit.image, jit.names, jit.values, jit.count, NULL,
                   NULL, 0) &&
           force_load(step, (struct bytes){jit.image, size}, reply);
}

/* `linked`, if it is not NULL, gets a copy of the result, which the caller frees. */
static bool link_inputs(const struct build *build, uint8_t **linked, struct step_reply *reply)
{
    void *state, *output = NULL;
    size_t size = 0;
    if (!gpu.link_create.call)
        return step_end(reply, STEP_SKIPPED, "this machine's %s driver has no linker", api_name(gpu.api));
    if (!GPU_TRY(reply, STEP_FAILED, link_create, jit.count, jit.names, jit.values, &state))
        return false;
    array_each (input, &build->inputs) {
        uint8_t *code = code_read(input, &size, reply);
        /* The size of PTX counts its NUL. */
        bool added = code && GPU_TRY(reply, STEP_FAILED, link_add, state, input->status, code,
                                     size + (input->status == CU_JIT_INPUT_PTX), input->name, 0, NULL, NULL);
        free(code);
        if (!added)
            return false;
    }
    if (build->kind == BUILD_LINK && !GPU_TRY(reply, STEP_FAILED, link_complete, state, &output, &size))
        return false;
    if (linked)
        *linked = (uint8_t *)string_copy((struct bytes){output, size});
    gpu.link_destroy.call(state);
    return true;
}

/* The runtime registers every image of a program, also those that hold no code for the device and are never used. */
static bool was_never_loaded(const struct step *step)
{
    if (step->build->kind != BUILD_LIBRARY || step->build->outcome != BUILD_SUCCEEDED)
        return false;
    array_each (kernel, &step->process->kernels)
        if ((*kernel)->build == step->build && (gpu.api != API_HIP || (*kernel)->launches))
            return false;
    return true;
}

bool module_build(const struct step *step, struct step_reply *reply)
{
    unload_last();
    set_options(step->build);
    bool is_link = step->build->kind == BUILD_LINK || step->build->kind == BUILD_CREATE;
    bool built = is_link ? link_inputs(step->build, NULL, reply) : load(step, reply);
    step_log(reply, jit.errors);
    step_log(reply, jit.information);

    if (reply->outcome == STEP_FAILED && was_never_loaded(step)) {
        char *reason = strdupa(reply->reason);
        step_end(reply, STEP_SKIPPED, "the program used none of its kernels, so it may not load there either: %s",
                 reason);
    }
    return built;
}
