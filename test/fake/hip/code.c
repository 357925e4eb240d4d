/* Fat binaries, modules, and the kernels and globals in them. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/map.h"
#include "runtime.h"

enum {
    GLOBAL_SIZE = 256 /* of those that are looked up by name */
};

struct code {
    const void *image;
};

struct symbol {
    const struct code *code;
    const char *name;
    void *address; /* of a global, once it has been used */
    size_t size;
};

static struct map kernels, globals;

/* A wild pointer crashes, as it does in the real runtime. */
static size_t all_readable(const void *address, size_t wanted)
{
    (void)address;
    return wanted;
}

/* The code object for the current device; empty if there is none. */
static struct bytes object_in(const void *image)
{
    struct bytes bytes = image_locate(image, all_readable, &(bool){0});
    size_t length = strcspn(current_target(), ":");
    struct image_member member;
    for (size_t cursor = 0; image_next_member(bytes, &cursor, &member);)
        if (strcspn(member.target, ":") == length && strncmp(member.target, current_target(), length) == 0)
            return member.payload;
    return (struct bytes){0};
}

static int no_binary(void)
{
    const char *status = getenv("FAKE_HIP_NO_BINARY");
    return fatal(status ? (int)strtol(status, NULL, 10) : NO_BINARY_FOR_GPU);
}

static struct symbol *add_symbol(struct map *map, const void *key, struct symbol made)
{
    struct symbol *symbol = memcpy(malloc(sizeof made), &made, sizeof made);
    map_put(map, (uintptr_t)(key ? key : symbol), symbol);
    return symbol;
}

int find_kernel(const void *handle, struct kernel *kernel)
{
    const struct symbol *symbol = map_get(&kernels, (uintptr_t)handle);
    if (!symbol)
        return INVALID_DEVICE_FUNCTION;
    struct bytes object = object_in(symbol->code->image);
    if (!object.size)
        return no_binary();
    kernel->count = image_kernel_parameters(object, symbol->name, kernel->parameters, MOST_PARAMETERS);
    return kernel->count < 0 ? INVALID_DEVICE_FUNCTION : SUCCESS;
}

int find_global(const void *handle, void **address, size_t *size)
{
    struct symbol *symbol = map_get(&globals, (uintptr_t)handle);
    if (!symbol)
        return INVALID_SYMBOL;
    if (!object_in(symbol->code->image).size)
        return no_binary();
    *address = symbol->address = symbol->address ? symbol->address : device_allocate(symbol->size);
    *size = symbol->size;
    return SUCCESS;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the runtime's own names
EXPORT struct code *__hipRegisterFatBinary(const void *wrapper)
{
    return memcpy(malloc(sizeof(struct code)), &(struct code){wrapper}, sizeof(struct code));
}

EXPORT void __hipUnregisterFatBinary(struct code *code)
{
    free(code);
}

EXPORT void __hipRegisterFunction(struct code *code, const void *stub, const char *stub_name, const char *name)
{
    (void)stub_name;
    add_symbol(&kernels, stub, (struct symbol){.code = code, .name = name});
}

EXPORT void __hipRegisterVar(struct code *code, void *variable, const char *host_name, const char *name, int is_extern,
                             size_t size)
{
    (void)host_name, (void)is_extern;
    add_symbol(&globals, variable, (struct symbol){.code = code, .name = name, .size = size});
}
// NOLINTEND(bugprone-reserved-identifier)

EXPORT int hipGetSymbolAddress(void **address, const void *symbol)
{
    return answer(address ? find_global(symbol, address, &(size_t){0}) : INVALID_VALUE);
}

EXPORT int hipFuncGetAttributes(void *attributes, const void *stub)
{
    return answer(attributes ? find_kernel(stub, &(struct kernel){0}) : INVALID_VALUE);
}

EXPORT int hipModuleLoadData(struct code **module, const void *image)
{
    REQUIRE(module && image, INVALID_VALUE);
    struct bytes object = object_in(image);
    REQUIRE(image_kind_of(image_locate(image, all_readable, &(bool){0})) != IMAGE_UNKNOWN, INVALID_IMAGE);
    REQUIRE(object.size, NO_BINARY_FOR_GPU);
    *module = __hipRegisterFatBinary(memcpy(malloc(object.size), object.data, object.size));
    return answer(SUCCESS);
}

EXPORT int hipModuleLoad(struct code **module, const char *path)
{
    REQUIRE(path, INVALID_VALUE);
    int file = open(path, O_RDONLY);
    REQUIRE(file >= 0, FILE_NOT_FOUND);
    void *image = mmap(NULL, (size_t)lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    return hipModuleLoadData(module, image == MAP_FAILED ? NULL : image);
}

EXPORT int hipModuleUnload(struct code *module)
{
    return answer(module ? SUCCESS : INVALID_HANDLE);
}

EXPORT int hipModuleGetFunction(struct symbol **function, const struct code *module, const char *name)
{
    REQUIRE(function && module && name, INVALID_VALUE);
    REQUIRE(image_kernel_parameters(object_in(module->image), name, NULL, 0) >= 0, NOT_FOUND);
    *function = add_symbol(&kernels, NULL, (struct symbol){.code = module, .name = strdup(name)});
    return answer(SUCCESS);
}

/* Finding the whole name in a string table is test enough. */
EXPORT int hipModuleGetGlobal(void **address, size_t *size, const struct code *module, const char *name)
{
    REQUIRE(address && size && module && name, INVALID_VALUE);
    struct bytes object = object_in(module->image);
    REQUIRE(object.data && memmem(object.data, object.size, name, strlen(name) + 1), NOT_FOUND);
    *address = device_allocate(*size = GLOBAL_SIZE);
    return answer(SUCCESS);
}
