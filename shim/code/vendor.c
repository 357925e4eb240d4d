#include "shim/code/vendor.h"

#include <link.h>

#include "base/array.h"
#include "base/bytes.h"

struct search {
    uintptr_t address;
    bool is_vendors;
};

static int look_in(struct dl_phdr_info *object, size_t size, void *context)
{
    static const char *const prefixes[] = {"libcublas",   "libcudnn",    "libcufft",    "libcurand",
                                           "libcusolver", "libcusparse", "libcutensor", "libnccl",
                                           "librocblas",  "libhipblas",  "librocfft",   "libMIOpen"};
    (void)size;
    struct search *search = context;
    bool holds = false;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++)
        holds |=
            segment->p_type == PT_LOAD && search->address - (object->dlpi_addr + segment->p_vaddr) < segment->p_memsz;
    const char *slash = holds ? strrchr(object->dlpi_name, '/') : NULL;
    for (size_t i = 0; slash && i < COUNT_OF(prefixes); i++)
        search->is_vendors |= starts_with(slash + 1, prefixes[i]);
    return holds;
}

bool is_vendor_library_code(const void *address)
{
    struct search search = {(uintptr_t)address, false};
    dl_iterate_phdr(look_in, &search);
    return search.is_vendors;
}
