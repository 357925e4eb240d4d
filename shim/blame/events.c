#include "shim/blame/events.h"

#include <CL/cl.h>
#include <errno.h>
#include <stdlib.h>
#include <time.h>

#include "shim/blame/marks.h"
#include "shim/call/binding.h"
#include "shim/host/system.h"
#include "shim/record/recorder.h"

enum {
    QUIET_MILLISECONDS = 200,
    FIRST_POCL_WITH_CALLBACK_THREAD = 6,
};

/* By binding, since finding a function takes the loader's lock. */
static struct functions {
    __typeof__(&clSetEventCallback) _Atomic set_callback;
    __typeof__(&clReleaseEvent) _Atomic release;
} functions[THUNK_COUNT];

static _Atomic uint64_t awaited, arrived, awaited_at_report;

void events_reset(void)
{
    awaited = arrived = awaited_at_report = 0;
}

static void CL_CALLBACK launch_ended(cl_event event, cl_int status, void *mark)
{
    (void)event;
    int saved_errno = errno;
    bool was_busy = this_thread.busy;
    this_thread.busy = true;
    if (status == CL_COMPLETE)
        marks_record_completed((uintptr_t)mark, RETAIN_ROUTINE);
    arrived++;
    this_thread.busy = was_busy;
    errno = saved_errno;
}

/* OpenCL lets a callback come late. These releases of PoCL call it before they start the next command. */
static bool calls_back_in_time(const struct call *call)
{
    __typeof__(&clGetCommandQueueInfo) ask_queue = SIBLING(call, clGetCommandQueueInfo);
    __typeof__(&clGetDeviceInfo) ask_device = SIBLING(call, clGetDeviceInfo);
    __typeof__(&clGetPlatformInfo) ask_platform = SIBLING(call, clGetPlatformInfo);
    cl_command_queue queue = (cl_command_queue)call_argument(call, FIELD_STREAM);
    cl_device_id device;
    cl_platform_id platform;
    char version[512] = "";
    if (!ask_queue || !ask_device || !ask_platform ||
        ask_queue(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL) ||
        ask_device(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL) ||
        ask_platform(platform, CL_PLATFORM_VERSION, sizeof version - 1, version, NULL))
        return false;
    const char *release = strcasestr(version, " PoCL ");
    release = release ? release + strlen(" PoCL ") : NULL;
    return release && release[0] < '0' + FIRST_POCL_WITH_CALLBACK_THREAD && release[1] == '.';
}

static uintptr_t *event_argument(struct call *call)
{
    return &call->arguments[call_parameter_index(call->binding->info, FIELD_EVENT)];
}

void events_launch_begins(struct call *call)
{
    struct functions *found = &functions[call->binding - bindings];
    if (!found->set_callback || !found->release) {
        found->set_callback = SIBLING(call, clSetEventCallback);
        found->release = SIBLING(call, clReleaseEvent);
    }
    if (!found->set_callback || !found->release) {
        marks_note_missed(call, "the driver is too old");
        return;
    }
    marks_number(call);
    if (!*event_argument(call))
        *event_argument(call) = (uintptr_t)&call->mark.event;
}

/* The program's own event is not retained, so that its reference count stays the program's. */
void events_launch_returned(struct call *call)
{
    const struct functions *found = &functions[call->binding - bindings];
    cl_event event = (cl_event)call_output(call, FIELD_EVENT);
    bool is_shims_own = *event_argument(call) == (uintptr_t)&call->mark.event;
    if (is_shims_own)
        *event_argument(call) = 0;
    if (!event)
        return;

    if (awaited++ == 0 && calls_back_in_time(call))
        marks_record_up_to_date();
    cl_int status = found->set_callback(event, CL_COMPLETE, launch_ended, (void *)call->mark.number);
    if (status != CL_SUCCESS) {
        arrived++;
        marks_note_missed(call, status_name(API_OPENCL, status) ?: "the driver refused");
    }
    if (is_shims_own)
        found->release(event);
}

void events_report(void)
{
    uint64_t due = awaited;
    if (__atomic_exchange_n((uint64_t *)&awaited_at_report, due, __ATOMIC_RELAXED) == due)
        return;
    uint64_t seen = arrived;
    for (unsigned quiet = 0; seen < due && quiet < QUIET_MILLISECONDS; seen = arrived) {
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 1000000}, NULL);
        quiet = arrived == seen ? quiet + 1 : 0;
    }
}
