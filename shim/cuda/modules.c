/* Loading modules and libraries, and looking things up in them. */
#include <limits.h>

#include "shim/cuda/cuda.h"
#include "shim/cuda/images.h"
#include "shim/cuda/jit.h"
#include "shim/host/peek.h"
#include "shim/host/system.h"

enum {
    LARGEST_FILE = 1 << 30,
    LONGEST_NAME = 1 << 20,
    MOST_PARAMETERS = 256,
};

struct load {
    struct image *image;
    struct jit_log *log;
    char *file; /* its contents */
};

static struct bytes read_image_file(struct load *load, uintptr_t path_argument)
{
    struct bytes path = peek_string(path_argument, PATH_MAX);
    char *name = path.data ? strndup((const char *)path.data, path.size) : NULL;
    struct stat status;
    size_t size = 0;
    /* Reading a pipe would take its contents from the driver. */
    if (name && system_path_status(name, &status) && S_ISREG(status.st_mode) && status.st_size < LARGEST_FILE)
        load->file = system_read_file(name, LARGEST_FILE, &size);
    free(name);
    return (struct bytes){(const uint8_t *)load->file, size};
}

/* These loads have no room for options. cuModuleLoadDataEx, called once in their place, gives the same codes. */
static bool swap_for_load_with_options(struct call *call, const struct load *load, struct bytes bytes)
{
    void *with_options = SIBLING(call, cuModuleLoadDataEx);
    if (!with_options || (load->file && image_kind_of(bytes) != IMAGE_PTX))
        return false;
    call->target = with_options;
    call->count = 5;
    if (load->file)
        call->arguments[1] = (uintptr_t)load->file;
    call->arguments[2] = call->arguments[3] = call->arguments[4] = 0;
    return true;
}

void cuda_load_begins(struct call *call)
{
    const struct call_info *info = call->binding->info;
    struct load *load = call->memo = calloc(1, sizeof *load);
    call->wants_site = true;
    if (!load)
        return;

    bool cut = false;
    struct bytes bytes = call_parameter_index(info, FIELD_PATH) >= 0
                             ? read_image_file(load, call_argument(call, FIELD_PATH))
                             : image_locate((const void *)call_argument(call, FIELD_IMAGE), peek_extent, &cut);
    if (bytes.size || load->file)
        load->image = image_record(&call->record, bytes, cut);

    bool wants_log = image_has_ptx(load->image) && !cut;
    int count = call_parameter_index(info, FIELD_COUNT), options = call_parameter_index(info, FIELD_JIT_OPTION);
    if (options < 0 && wants_log && swap_for_load_with_options(call, load, bytes)) {
        count = 2;
        options = 3;
    }
    if (options >= 0) {
        uintptr_t *in = call->arguments;
        load->log = jit_log_prepare(&call->record, (struct jit_arguments){in + count, in + options, in + options + 1},
                                    wants_log);
    }
}

void cuda_load_returned(struct call *call)
{
    struct load *load = call->memo;
    if (!load)
        return;
    jit_log_return_values(load->log);
    jit_log_record(&call->record, load->log);

    /* A library may be compiled again for a later context, with the options that it was loaded with. */
    if (load->image && call->binding->info->action == ACTION_LOAD_LIBRARY)
        image_adopt_memory(load->image, load->log);
    else
        free(load->log);

    if (call->failed) {
        image_store(load->image);
        image_release(load->image);
    } else {
        images_bind(call_output(call, FIELD_PROGRAM), load->image);
        kernels_note_program(call_output(call, FIELD_PROGRAM));
        cuda_initialised(call);
    }
    free(load->file);
    free(load);
}

void cuda_unloaded(struct call *call)
{
    if (!call->failed)
        images_unbind(call_argument(call, FIELD_PROGRAM));
}

void cuda_program_aliased(struct call *call)
{
    uintptr_t library = call_argument(call, FIELD_PROGRAM);
    if (call->failed) {
        images_store(library);
        return;
    }
    images_alias(call_output(call, FIELD_RESULT), library);
    kernels_note_program(call_output(call, FIELD_RESULT));
}

static void learn_from_image(const struct call *call, struct kernel *kernel, const char *name)
{
    if (!kernel)
        return;
    kernel->is_library_kernel = starts_with(call->binding->info->name, "cuLibrary");
    if (__atomic_load_n(&kernel->layout, __ATOMIC_ACQUIRE))
        return;
    struct image_parameter parameters[MOST_PARAMETERS];
    int count = images_kernel_parameters(call_argument(call, FIELD_PROGRAM), name, parameters, MOST_PARAMETERS);
    if (count >= 0 && count <= MOST_PARAMETERS)
        kernels_set_layout(kernel, parameters, (unsigned)count);
}

void cuda_kernel_found(struct call *call)
{
    uintptr_t program = call_argument(call, FIELD_PROGRAM);
    if (call->failed) {
        images_store(program);
        return;
    }
    struct bytes asked = peek_string(call_argument(call, FIELD_NAME), LONGEST_NAME);
    char *name = asked.data ? strndup((const char *)asked.data, asked.size) : NULL;
    if (name)
        learn_from_image(call, kernels_add(call_output(call, FIELD_KERNEL), program, asked), name);
    free(name);
}

void cuda_kernels_listed(struct call *call)
{
    uintptr_t program = call_argument(call, FIELD_PROGRAM);
    bool is_library = starts_with(call->binding->info->name, "cuLibrary");
    CUresult (*get_count)(unsigned *, uintptr_t) =
        call_sibling(call, is_library ? "cuLibraryGetKernelCount" : "cuModuleGetFunctionCount");
    CUresult (*get_name)(const char **, uintptr_t) =
        call_sibling(call, is_library ? "cuKernelGetName" : "cuFuncGetName");
    unsigned count = 0;
    if (call->failed || !get_count || !get_name || get_count(&count, program) != CUDA_SUCCESS)
        return;
    for (unsigned i = 0; i < count && i < (unsigned)call_argument(call, FIELD_SIZE); i++) {
        uintptr_t handle = peek_word(call_argument(call, FIELD_KERNEL) + i * sizeof handle);
        const char *name = NULL;
        if (handle && get_name(&name, handle) == CUDA_SUCCESS && name)
            learn_from_image(call, kernels_add_and_record(handle, program, name), name);
    }
}

void cuda_global_found(struct call *call)
{
    if (call->failed)
        images_store(call_argument(call, FIELD_PROGRAM));
}
