#include "shim/limits/limits.h"

#include "format/api/hip_abi.h"
#include "shim/call/kernels.h"
#include "shim/record/known.h"
#include "shim/record/recorder.h"

enum {
    RECORD_BUFFER_SIZE = 2048,
    MOST_RECORDS = 2000, /* an autotuner may be refused without end */
};

static bool is_started[API_COUNT];   /* here or in an ancestor */
static bool is_inherited[API_COUNT]; /* and not yet recorded as such */

static struct known recorded;
static unsigned record_count;

static void begin_child(void)
{
    known_reset(&recorded);
    record_count = 0;
    memcpy(is_inherited, is_started, sizeof is_inherited);
}

void limits_start(void)
{
    recorder_on_fork(begin_child);
}

/* The reader folds failures of one call, status and kernel into the first, so that is the one to describe. */
static bool is_new(const struct call *call)
{
    uintptr_t handle = call_argument(call, FIELD_KERNEL), subject = 0;
    if (call->binding->info->action == ACTION_GET_KERNEL)
        subject = __atomic_load_n(&record_count, __ATOMIC_RELAXED);
    else if (handle)
        subject = (uintptr_t)kernels_find(handle);
    uint64_t key = hash_pair(hash_pair((uintptr_t)call->binding, (uint32_t)call->status), subject);
    return __atomic_load_n(&record_count, __ATOMIC_RELAXED) < MOST_RECORDS && !known_put(&recorded, key, true);
}

void limits_record_refusal(const struct call *call)
{
    enum api api = call->binding->info->api;
    bool found_no_gpu =
        api == API_HIP && (call->status == HIP_ERROR_NO_DEVICE || call->status == HIP_ERROR_INVALID_DEVICE);
    if (call->binding->info->action == ACTION_INITIALISE || found_no_gpu)
        __atomic_store_n(&is_started[api], false, __ATOMIC_RELAXED);
    if ((api != API_CUDA && api != API_OPENCL) || !is_new(call))
        return;
    uint8_t buffer[RECORD_BUFFER_SIZE];
    struct record_writer record = record_begin(RECORD_LIMITS, buffer, sizeof buffer);
    (api == API_CUDA ? limits_ask_cuda : limits_ask_opencl)(call, &record);
    if (record_finish(&record).size <= RECORD_HEADER_SIZE)
        return;
    __atomic_add_fetch(&record_count, 1, __ATOMIC_RELAXED);
    recorder_write(&record, RETAIN_KEPT);
}

void limits_note_use(const struct call_info *info)
{
    bool starts_driver = info->action == ACTION_INITIALISE || info->action == ACTION_CREATE_CONTEXT ||
                         (info->api == API_HIP && info->action != ACTION_QUERY && info->action != ACTION_OTHER &&
                          info->action != ACTION_FIND_FUNCTION && !action_registers(info->action));
    if (starts_driver && !__atomic_load_n(&is_started[info->api], __ATOMIC_RELAXED))
        __atomic_store_n(&is_started[info->api], true, __ATOMIC_RELAXED);
    if (__atomic_load_n(&is_inherited[info->api], __ATOMIC_RELAXED) &&
        __atomic_exchange_n(&is_inherited[info->api], false, __ATOMIC_RELAXED))
        limits_record_circumstance(CIRCUMSTANCE_INHERITED, info->api);
}

void limits_record_circumstance(enum circumstance circumstance, enum api api)
{
    uint8_t buffer[64];
    struct record_writer record = record_begin(RECORD_CIRCUMSTANCE, buffer, sizeof buffer);
    record_put_number(&record, FIELD_KIND, circumstance);
    record_put_number(&record, FIELD_API, api);
    recorder_write(&record, RETAIN_PINNED);
}
