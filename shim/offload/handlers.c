/* The offload runtimes' calls. Their rows say all but where the program made them. */
#include "shim/call/handlers.h"
#include "shim/record/known.h"
#include "shim/record/recorder.h"

static struct known callers;

static void forget_callers(void)
{
    known_reset(&callers);
}

static void start(void)
{
    recorder_on_fork(forget_callers);
}

/* A stack is too slow to take at every call, and the first from each place shows who uses which runtime. */
static void record_new_site(struct call *call)
{
    uint64_t key = hash_pair((uintptr_t)call->binding, (uintptr_t)call->caller);
    call->wants_site |= !known_put(&callers, key, true);
}

static const struct call_handler handlers[] = {
    {ACTION_OTHER, .before = record_new_site},
    {ACTION_REGISTER_IMAGE, .before = record_new_site},
    {ACTION_GET_DEVICE_POINTER, .before = record_new_site},
    {ACTION_COPY_TO_DEVICE, .before = record_new_site},
    {0},
};

const struct api_support offload_support = {handlers, start};
