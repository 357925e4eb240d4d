/*
 * Invariant: every wait here is bounded. A program's work may depend on what it does after the launch call returns (a
 * user event, a flag, a second kernel), so a capture gives up instead of holding the program for ever.
 */
#include "shim/capture/capture.h"

#include <cuda.h>
#include <time.h>

#include "shim/capture/allocations.h"
#include "shim/capture/choice.h"
#include "shim/capture/contents.h"
#include "shim/capture/globals.h"
#include "shim/capture/opencl_arguments.h"
#include "shim/capture/parts.h"
#include "shim/host/system.h"
#include "shim/record/clock.h"
#include "shim/record/recorder.h"
#include "shim/record/settings.h"

#define MILLISECOND UINT64_C(1000000)

/* In milliseconds. A program may have queued much work before the launch. */
enum patience {
    PATIENCE_BEFORE = 60000,
    PATIENCE_AFTER = 10000,
    PATIENCE_WITH_USER_EVENTS = 2000,
    PATIENCE_AFTER_GIVING_UP = 200,
    LONGEST_PAUSE = 2,
};

enum {
    LOCK_SECONDS = 90,
    MOST_TRIES_WHEN_FULL = 16,
};

static const char no_room[] = "CLTRACE_CAPTURE_SIZE is used up";

static struct {
    pthread_mutex_t lock; /* held from before a captured launch until its outputs are written */
    struct snapshot snapshot;
    const struct call *owner;
    bool gave_up; /* in the latest wait */
    unsigned tries_when_full;
    int graph_captures, user_events;
} state;

static void begin_process(void)
{
    /* Error-checking, so that a launch made from inside another cannot wait for itself. */
    state = (__typeof__(state)){.lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP};
    allocations_reset();
    choice_reset();
    contents_reset();
    globals_reset();
    opencl_arguments_reset();
    parts_reset();
}

void capture_start(void)
{
    if (!settings.capture)
        return;
    begin_process();
    recorder_on_fork(begin_process);
}

static int await_work(const struct snapshot *snapshot, enum patience patience)
{
    if (__atomic_load_n(&state.user_events, __ATOMIC_RELAXED) > 0)
        patience = PATIENCE_WITH_USER_EVENTS;
    if (state.gave_up)
        patience = PATIENCE_AFTER_GIVING_UP;
    uint64_t start = clock_nanoseconds(), waited;
    int status;
    while ((status = snapshot->device->poll(snapshot)) == WORK_IS_PENDING &&
           (waited = clock_nanoseconds() - start) < patience * MILLISECOND) {
        uint64_t pause = waited / 8 < LONGEST_PAUSE * MILLISECOND ? waited / 8 : LONGEST_PAUSE * MILLISECOND;
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = (long)pause}, NULL);
    }
    state.gave_up = status == WORK_IS_PENDING;
    return status;
}

static bool take_inputs(struct snapshot *snapshot)
{
    int status = await_work(snapshot, PATIENCE_BEFORE);
    if (status == WORK_IS_PENDING)
        return snapshot_fails(snapshot, "the work before it did not end while the capture waited");
    if (!snapshot_check(snapshot, "the work before it", status))
        return false;
    snapshot->device->add_roots(snapshot);
    if (!contents_read(snapshot, true))
        return false;
    state.tries_when_full = contents_fit(snapshot) ? 0 : state.tries_when_full + 1;
    if (state.tries_when_full)
        return snapshot_fails(snapshot, no_room);
    parts_write_inputs(snapshot);
    return true;
}

static void take_outputs(struct snapshot *snapshot)
{
    snapshot->entry = (struct bytes){0};
    int status = snapshot->call->failed ? snapshot->call->status : await_work(snapshot, PATIENCE_AFTER);
    if (status == WORK_IS_PENDING)
        snapshot_fails(snapshot, "it did not end while the capture waited");
    bool has_outputs = !status && contents_read(snapshot, false);
    if (has_outputs)
        parts_write_outputs(snapshot, contents_fit(snapshot) || snapshot_fails(snapshot, no_room));
    parts_write_end(snapshot, has_outputs, status == WORK_IS_PENDING ? 0 : status);
}

static void finish(struct snapshot *snapshot)
{
    snapshot->device->close();
    array_free(&snapshot->regions);
    map_free(&snapshot->by_address);
    contents_release();
    __atomic_store_n(&state.owner, NULL, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&state.lock);
}

static void launch_begins(const struct call *call)
{
    const struct kernel *kernel = kernels_find(call_argument(call, FIELD_KERNEL));
    if (!choice_takes_launch(kernel))
        return;
    if (!lock_within(&state.lock, LOCK_SECONDS)) {
        parts_write_miss(call, kernel, "another launch was being captured");
        return;
    }
    struct snapshot *snapshot = &state.snapshot;
    *snapshot = (struct snapshot){
        .call = call,
        .kernel = kernel,
        .device = call->binding->info->api == API_OPENCL ? &opencl_access : &module_access,
        .entry = latest_fields(call),
    };
    snapshot->stream = record_number(snapshot->entry, FIELD_STREAM);

    /* While any stream is being captured, a wait or a copy on another may spoil its graph. */
    if (__atomic_load_n(&state.graph_captures, __ATOMIC_RELAXED) > 0)
        snapshot_fails(snapshot, "the program was recording a graph");
    else if (state.tries_when_full >= MOST_TRIES_WHEN_FULL)
        snapshot_fails(snapshot, no_room);
    if (!*snapshot->problem && snapshot->device->open(snapshot) && take_inputs(snapshot)) {
        __atomic_store_n(&state.owner, call, __ATOMIC_RELAXED);
        return;
    }
    parts_write_miss(call, kernel, snapshot->problem);
    finish(snapshot);
}

void capture_call_begins(struct call *call)
{
    enum action action = call->binding->info->action;
    if (action_launches(action))
        parts_write_asked();
    if (action == ACTION_LAUNCH) {
        launch_begins(call);
    } else if (action == ACTION_RELEASE_BUFFER) {
        opencl_object_released(call);
    } else if (action == ACTION_BEGIN_CAPTURE) {
        bool locked = lock_within(&state.lock, LOCK_SECONDS);
        __atomic_add_fetch(&state.graph_captures, 1, __ATOMIC_RELAXED);
        if (locked)
            pthread_mutex_unlock(&state.lock);
    } else {
        allocations_call_begins(call);
    }
}

/* HIP numbers these statuses as CUDA does. */
static bool ends_graph_capture(const struct call *call)
{
    enum action action = call->binding->info->action;
    if (action != ACTION_END_CAPTURE)
        return action == ACTION_BEGIN_CAPTURE && call->failed;
    return __atomic_load_n(&state.graph_captures, __ATOMIC_RELAXED) > 0 &&
           (!call->failed || call->status == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
            call->status == CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
}

void capture_call_returned(struct call *call)
{
    const struct call_info *info = call->binding->info;
    if (info->action == ACTION_LAUNCH && __atomic_load_n(&state.owner, __ATOMIC_RELAXED) == call) {
        take_outputs(&state.snapshot);
        finish(&state.snapshot);
    } else if (ends_graph_capture(call)) {
        __atomic_sub_fetch(&state.graph_captures, 1, __ATOMIC_RELAXED);
    } else if (info->api == API_OPENCL && info->action == ACTION_OTHER && !call->failed) {
        int change = (strcmp(info->name, "clCreateUserEvent") == 0) - (strcmp(info->name, "clSetUserEventStatus") == 0);
        __atomic_add_fetch(&state.user_events, change, __ATOMIC_RELAXED);
    } else {
        allocations_call_returned(call);
        if (info->api == API_OPENCL)
            opencl_arguments_call_returned(call);
    }
}
