/* cuGetProcAddress, and the per-thread-stream twins that it hands out. */
#include "base/array.h"
#include "driver.h"

#include <string.h>

enum {
    FIRST_VERSION_WITH_TWINS = 7000
};

/* A twin does the same work from an address of its own. No call takes more than these eleven integer arguments. */
#define WORDS(each) each a, each b, each c, each d, each e, each f, each g, each h, each i, each j, each k
typedef CUresult any_call(WORDS(uintptr_t));

#define CALL(name, abi, since)
#define STREAM_CALL(name, abi, since, twin)                                                                            \
    __attribute__((visibility("default"))) any_call name##abi##twin;                                                   \
    CUresult name##abi##twin(WORDS(uintptr_t))                                                                         \
    {                                                                                                                  \
        any_call *volatile plain = (void *)name##abi;                                                                  \
        return plain(WORDS());                                                                                         \
    }
#include "calls.def"
#undef CALL
#undef STREAM_CALL

static const struct call {
    const char *name;
    int since;
    void *plain, *twin;
} calls[] = {
#define CALL(name, abi, since) {#name, since, name##abi, NULL},
#define STREAM_CALL(name, abi, since, twin) {#name, since, name##abi, name##abi##twin},
#include "calls.def"
};

CUresult cuGetProcAddress_v2(const char *name, void **address, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult *status)
{
    ENTER(NEED_NOTHING);
    REQUIRE_VALUE(name && address && version <= DRIVER_VERSION);
    REQUIRE_VALUE(flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);

    bool known = false;
    *address = NULL;
    for (const struct call *call = calls; call < calls + COUNT_OF(calls); call++) {
        if (strcmp(call->name, name) != 0)
            continue;
        known = true;
        bool wants_twin = call->twin && flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
        if (version >= call->since && (!wants_twin || version >= FIRST_VERSION_WITH_TWINS))
            *address = wants_twin ? call->twin : call->plain;
    }
    if (status)
        *status = *address ? CU_GET_PROC_ADDRESS_SUCCESS
                  : known  ? CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT
                           : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return CUDA_SUCCESS;
}

CUresult cuGetProcAddress(const char *name, void **address, int version, cuuint64_t flags)
{
    ENTER(NEED_NOTHING);
    PROCEED(cuGetProcAddress_v2(name, address, version, flags, NULL));
    REQUIRE(*address, CUDA_ERROR_NOT_FOUND);
    return CUDA_SUCCESS;
}

/* NVRTC calls this without checking that it exists. The tables are private to NVIDIA, so the fake has none. */
CUresult cuGetExportTable(const void **table, const CUuuid *id)
{
    (void)id;
    *table = NULL;
    return CUDA_ERROR_INVALID_VALUE;
}
