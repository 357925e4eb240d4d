#include "shim/code/modules.h"

#include <limits.h>
#include <stdlib.h>

#include "shim/host/peek.h"
#include "shim/host/system.h"

enum {
    LARGEST_FILE = 1 << 30,
    LONGEST_NAME = 1 << 20,
    MOST_PARAMETERS = 256,
};

static struct bytes read_image_file(struct module_load *load, uintptr_t path_argument)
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

void module_load_begins(struct call *call, struct module_load *load)
{
    load->bytes = call_parameter_index(call->binding->info, FIELD_PATH) >= 0
                      ? read_image_file(load, call_argument(call, FIELD_PATH))
                      : image_locate((const void *)call_argument(call, FIELD_IMAGE), peek_extent, &load->cut);
    if (load->bytes.size || load->file)
        load->image = image_record(&call->record, load->bytes, load->cut);
}

void module_load_ends(const struct call *call, struct module_load *load)
{
    if (call->failed) {
        image_store(load->image);
        image_release(load->image);
    } else {
        images_bind(call_output(call, FIELD_PROGRAM), load->image);
        kernels_note_program(call_output(call, FIELD_PROGRAM));
    }
    free(load->file);
}

void module_learn_layout(struct kernel *kernel, uintptr_t program, const char *name)
{
    if (!kernel || __atomic_load_n(&kernel->layout, __ATOMIC_ACQUIRE))
        return;
    struct image_parameter parameters[MOST_PARAMETERS];
    int count = images_kernel_parameters(program, name, parameters, MOST_PARAMETERS);
    if (count >= 0 && count <= MOST_PARAMETERS)
        kernels_set_layout(kernel, parameters, (unsigned)count);
}

struct kernel *module_kernel_found(const struct call *call)
{
    uintptr_t program = call_argument(call, FIELD_PROGRAM);
    if (call->failed) {
        images_store(program);
        return NULL;
    }
    struct bytes asked = peek_string(call_argument(call, FIELD_NAME), LONGEST_NAME);
    char *name = asked.data ? strndup((const char *)asked.data, asked.size) : NULL;
    struct kernel *kernel = name ? kernels_add(call_output(call, FIELD_KERNEL), program, asked) : NULL;
    module_learn_layout(kernel, program, name);
    free(name);
    return kernel;
}

void module_global_found(struct call *call)
{
    if (call->failed)
        images_store(call_argument(call, FIELD_PROGRAM));
}

void module_unloaded(struct call *call)
{
    if (!call->failed)
        images_unbind(call_argument(call, FIELD_PROGRAM));
}

void module_kernel_aliased(struct call *call)
{
    if (!call->failed)
        kernels_alias(call_output(call, FIELD_RESULT), call_argument(call, FIELD_KERNEL));
}
