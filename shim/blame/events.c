#include "shim/blame/events.h"

#include <CL/cl.h>
#include <errno.h>

#include "shim/blame/marks.h"
#include "shim/call/binding.h"
#include "shim/record/known.h"
#include "shim/record/recorder.h"

enum {
    FIRST_POCL_WITH_CALLBACK_THREAD = 6,
};

enum callbacks {
    CALLBACKS_UNKNOWN,
    CALLBACKS_IN_TIME,
    CALLBACKS_LATE,
};

/* By binding, since finding a function takes the loader's lock. */
static struct functions {
    __typeof__(&clSetEventCallback) _Atomic set_callback;
    __typeof__(&clReleaseEvent) _Atomic release;
    __typeof__(&clGetEventInfo) _Atomic ask;
} functions[THUNK_COUNT];

static struct known queues; /* their enum callbacks */

void events_reset(void)
{
    known_reset(&queues);
}

/* What a callback is given: the mark, and above it the index of the launch's binding. */
#define MARK_BITS 48

/* After a fault NVIDIA's driver calls back with CL_COMPLETE for launches that never ran, but fails any question. */
static bool confirms_completion(cl_event event, uintptr_t token)
{
    cl_int status;
    return functions[token >> MARK_BITS].ask(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL) ==
               CL_SUCCESS &&
           status == CL_COMPLETE;
}

static void note_completion(cl_event doubted, uintptr_t token)
{
    int saved_errno = errno;
    bool was_busy = this_thread.busy;
    this_thread.busy = true;
    if (!doubted || confirms_completion(doubted, token))
        marks_record_completed(token & (((uintptr_t)1 << MARK_BITS) - 1), RETAIN_ROUTINE);
    this_thread.busy = was_busy;
    errno = saved_errno;
}

/* Asks nothing, since the driver may hold the event's lock. */
static void CL_CALLBACK ended_in_time(cl_event event, cl_int status, void *token)
{
    (void)event;
    if (status == CL_COMPLETE)
        note_completion(NULL, (uintptr_t)token);
}

static void CL_CALLBACK ended_earlier(cl_event event, cl_int status, void *token)
{
    if (status == CL_COMPLETE)
        note_completion(event, (uintptr_t)token);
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

static enum callbacks callbacks_of_queue(const struct call *call)
{
    uintptr_t queue = call_argument(call, FIELD_STREAM);
    enum callbacks callbacks = known_get(&queues, queue);
    if (callbacks == CALLBACKS_UNKNOWN) {
        callbacks = calls_back_in_time(call) ? CALLBACKS_IN_TIME : CALLBACKS_LATE;
        known_put(&queues, queue, callbacks);
        if (callbacks == CALLBACKS_IN_TIME)
            marks_record_up_to_date();
    }
    return callbacks;
}

static uintptr_t *event_argument(struct call *call)
{
    return &call->arguments[call_parameter_index(call->binding->info, FIELD_EVENT)];
}

void events_launch_begins(struct call *call)
{
    struct functions *found = &functions[call->binding->index];
    if (!found->ask) {
        found->set_callback = SIBLING(call, clSetEventCallback);
        found->release = SIBLING(call, clReleaseEvent);
        found->ask = SIBLING(call, clGetEventInfo);
    }
    if (!found->set_callback || !found->release || !found->ask) {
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
    const struct functions *found = &functions[call->binding->index];
    cl_event event = (cl_event)call_output(call, FIELD_EVENT);
    bool is_shims_own = *event_argument(call) == (uintptr_t)&call->mark.event;
    if (is_shims_own)
        *event_argument(call) = 0;
    if (!event)
        return;

    uintptr_t token = (uintptr_t)(found - functions) << MARK_BITS | call->mark.number;
    bool is_in_time = callbacks_of_queue(call) == CALLBACKS_IN_TIME;
    cl_int status = found->set_callback(event, CL_COMPLETE, is_in_time ? ended_in_time : ended_earlier, (void *)token);
    if (status != CL_SUCCESS && !status_is_fault(API_OPENCL, status))
        marks_note_missed(call, status_name(API_OPENCL, status) ?: "the driver refused");
    if (is_shims_own)
        found->release(event);
}
