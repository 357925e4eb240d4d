#include "tools/replay/driver.h"

#include <dlfcn.h>
#include <glob.h>

#include "tools/support/text.h"

/* A toolkit is often installed without being on the loader's path. */
static const struct toolkit {
    const char *prefix; /* of its libraries' names */
    const char *variable, *usual_root, *folder;
} toolkits[] = {
    {"libnv", "CUDA_HOME", "/usr/local/cuda", "lib64"},
    {"libhip", "ROCM_PATH", "/opt/rocm", "lib"},
    {"libamdhip", "ROCM_PATH", "/opt/rocm", "lib"},
};

/* NVRTC asks for a part of itself by name, and the loader no more finds that than it found NVRTC. */
static void open_builtins_beside(const char *path)
{
    char *pattern = string_format("%.*slibnvrtc-builtins.so.*", (int)(file_name_of(path) - path), path);
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        dlopen(found.gl_pathv[i], RTLD_NOW);
    globfree(&found);
    free(pattern);
}

/* Keeps the first error, which is about the likeliest name. */
static void *open_library(const char *name, char **error)
{
    void *library = dlopen(name, RTLD_NOW);
    if (!library && !*error)
        *error = string_copy(bytes_of(dlerror()));
    for (const struct toolkit *toolkit = toolkits; !library && toolkit < toolkits + COUNT_OF(toolkits); toolkit++) {
        if (!starts_with(name, toolkit->prefix))
            continue;
        char *path = string_format("%s/%s/%s", getenv(toolkit->variable) ?: toolkit->usual_root, toolkit->folder, name);
        library = dlopen(path, RTLD_NOW);
        if (library && starts_with(name, "libnvrtc"))
            open_builtins_beside(path);
        free(path);
    }
    return library;
}

static void *open_first(const char *const *libraries, const struct library *recorded, struct step_reply *reply)
{
    void *library = NULL;
    char *error = NULL;
    for (const char *const *name = libraries; recorded && *name && !library; name++)
        if (strcmp(*name, library_label(recorded)) == 0)
            library = open_library(*name, &error);
    for (const char *const *name = libraries; *name && !library; name++)
        library = open_library(*name, &error);
    if (!library)
        step_end(reply, STEP_UNAVAILABLE, "this machine has no usable driver: %s", error);
    free(error);
    return library;
}

bool driver_load(const char *const *libraries, const struct library *recorded, const struct driver_symbol *symbols,
                 size_t count, void *table, struct step_reply *reply)
{
    void *library = open_first(libraries, recorded, reply);
    if (!library)
        return false;
    for (const struct driver_symbol *symbol = symbols; symbol < symbols + count; symbol++) {
        void *function = symbol->name ? dlsym(library, symbol->name) : NULL;
        if (!function && symbol->name && !symbol->optional)
            return step_end(reply, STEP_UNAVAILABLE, "this machine's driver has no %s", symbol->name);
        memcpy((char *)table + symbol->offset, &function, sizeof function);
    }
    return true;
}
