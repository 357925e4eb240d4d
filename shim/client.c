/* Joins the loader hooks to the recorder: starts the shim, and records libraries as they load or fail to. */
#include "shim/hook/client.h"

#include <stdlib.h>

#include "format/api/libraries.h"
#include "shim/blame/blame.h"
#include "shim/call/binding.h"
#include "shim/call/dispatch.h"
#include "shim/call/handlers.h"
#include "shim/call/kernels.h"
#include "shim/capture/capture.h"
#include "shim/children/children.h"
#include "shim/code/images.h"
#include "shim/ending.h"
#include "shim/facts/facts.h"
#include "shim/files/files.h"
#include "shim/host/address_map.h"
#include "shim/limits/limits.h"
#include "shim/offload/runtime.h"
#include "shim/record/blob.h"
#include "shim/record/recorder.h"

enum {
    RECORD_BUFFER_SIZE = 1024
};

void client_start(void)
{
    recorder_start();
    blob_start();
    address_map_start();
    dispatch_start();
    kernels_start();
    limits_start();
    images_start();
    handlers_start();
    ending_start();
    blame_start();
    capture_start();
    children_start();
    files_start();
    facts_start();
}

static bool is_upper(char letter)
{
    return letter >= 'A' && letter <= 'Z';
}

bool client_wants(const char *name)
{
    bool may_be_call = name[0] == 'c'   ? (name[1] == 'l' || name[1] == 'u') && is_upper(name[2])
                       : name[0] == 'h' ? starts_with(name, "hip")
                       : name[0] == 'n' ? name[1] == 'v'
                                        : name[0] == '_' && name[1] == '_' &&
                                              (starts_with(name, "__hip") || starts_with(name, "__nvJit"));
    bool may_be_mangled_call = name[0] == '_' && name[1] == 'Z' && starts_with(name, MANGLED_CALL_PREFIX);
    bool may_be_offload_call = name[0] == 'a'   ? starts_with(name, "acc_")
                               : name[0] == 'o' ? starts_with(name, "omp_")
                                                : name[0] == 'G' && name[1] == 'O';
    return (may_be_call || may_be_mangled_call || may_be_offload_call) && call_find(name);
}

void *client_wrap(const char *name, void *real)
{
    return is_namesake_of_offload_call(name, real) ? real : binding_wrap(name, real);
}

/* Returns the earlier state: the shim's own questions can make a driver load a library, too. */
static bool begin_busy(void)
{
    bool was_busy = this_thread.busy;
    this_thread.busy = true;
    return was_busy;
}

void client_object_loaded(const struct loaded_object *object)
{
    bool was_busy = begin_busy();
    uint8_t buffer[RECORD_BUFFER_SIZE];
    struct record_writer record = record_begin(RECORD_OBJECT, buffer, sizeof buffer);
    record_put_number(&record, FIELD_ADDRESS, object->start);
    record_put_number(&record, FIELD_SIZE, object->end - object->start);
    record_put_number(&record, FIELD_BIAS, object->bias);
    record_put_content(&record, FIELD_BUILD_ID, object->build_id);
    record_put_string(&record, FIELD_SONAME, object->soname);
    record_put_string(&record, FIELD_NAME, object->name);
    char *path = *object->name && !strchr(object->name, '/')
                     ? NULL
                     : realpath(*object->name ? object->name : "/proc/self/exe", NULL);
    if (path && strcmp(path, object->name) != 0)
        record_put_string(&record, FIELD_PATH, path);
    free(path);
    recorder_write(&record, RETAIN_KEPT);
    this_thread.busy = was_busy;
}

void client_object_unloaded(uintptr_t start)
{
    bool was_busy = begin_busy();
    uint8_t buffer[32];
    struct record_writer record = record_begin(RECORD_OBJECT_GONE, buffer, sizeof buffer);
    record_put_number(&record, FIELD_ADDRESS, start);
    recorder_write(&record, RETAIN_KEPT);
    this_thread.busy = was_busy;
}

static void record_dlopen(enum record_type type, const struct dlopen_attempt *attempt)
{
    bool was_busy = begin_busy();
    uint8_t buffer[RECORD_BUFFER_SIZE];
    struct record_writer record = record_begin(type, buffer, sizeof buffer);
    record_put_number(&record, FIELD_ID, attempt->number);
    if (type == RECORD_DLOPEN) {
        record_put_number(&record, FIELD_FLAGS, (uint32_t)attempt->flags);
        record_put_number(&record, FIELD_CALLER, (uintptr_t)attempt->caller);
        record_put_string(&record, FIELD_NAME, attempt->name);
    } else {
        record_put_number(&record, FIELD_ADDRESS, attempt->loaded);
        record_put_string(&record, FIELD_ERROR, attempt->error);
    }
    recorder_write(&record, RETAIN_KEPT);
    if (names_gpu_library(attempt->name) || names_gpu_library(attempt->error))
        call_activate();
    if (attempt->error)
        facts_dlopen_failed(attempt);
    this_thread.busy = was_busy;
}

void client_dlopen_begins(const struct dlopen_attempt *attempt)
{
    record_dlopen(RECORD_DLOPEN, attempt);
}

void client_dlopen_ended(const struct dlopen_attempt *attempt)
{
    record_dlopen(RECORD_DLOPEN_END, attempt);
}

void client_symbol_missing(const char *name, const void *caller, const void *library)
{
    bool was_busy = begin_busy();
    if (!was_busy)
        facts_symbol_missing(name, caller, library);
    this_thread.busy = was_busy;
}
