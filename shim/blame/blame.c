// clang-format off
#include "shim/wrap.h"
// clang-format on

#include "shim/blame/blame.h"

#undef NDEBUG
#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "shim/blame/counters.h"
#include "shim/blame/events.h"
#include "shim/blame/marker.h"
#include "shim/blame/marks.h"
#include "shim/blame/streams.h"
#include "shim/record/recorder.h"
#include "shim/record/settings.h"

static pid_t owner; /* not a child of vfork(), which shares this memory */

void blame_call_begins(struct call *call)
{
    const struct call_info *info = call->binding->info;
    bool launches = action_launches(info->action);
    if (info->api == API_OPENCL && launches)
        events_launch_begins(call);
    if (info->api != API_CUDA && info->api != API_HIP)
        return;
    if (launches)
        streams_launch_begins(call);
    else if (info->action == ACTION_DESTROY_STREAM)
        streams_forget(call);
    else if (info->api == API_HIP && info->action == ACTION_DESTROY_CONTEXT)
        hip_marker_note_reset();
}

void blame_call_returned(struct call *call)
{
    enum api api = call->binding->info->api;
    if (call->mark.number)
        (api == API_OPENCL ? events_launch_returned : streams_launch_returned)(call);
    if (call->failed && status_is_fault(api, call->status))
        counters_report();
}

void blame_call_recorded(const struct call *call)
{
    if (call->mark.number && call->binding->info->api != API_OPENCL)
        streams_launch_recorded(call);
}

/* A thread that is busy may hold the locks that a report needs. */
static void report_at_end(void)
{
    if (!settings.blame || getpid() != owner || this_thread.busy)
        return;
    this_thread.busy = true;
    counters_report();
    this_thread.busy = false;
}

static void report_at_exit(int status, void *unused)
{
    (void)status, (void)unused;
    report_at_end();
}

/* AMD's runtime answers a bad access with abort(), from a thread of its own, and no call ever fails. */
EXPORTED void abort(void)
{
    report_at_end();
    NEXT(abort)();
    __builtin_unreachable();
}

/* Where that runtime was built with assertions, one fails first, and the C library's own abort() is out of reach. */
// NOLINTNEXTLINE(bugprone-reserved-identifier): the C library's name
EXPORTED void __assert_fail(const char *assertion, const char *file, unsigned line, const char *function)
{
    report_at_end();
    NEXT(__assert_fail)(assertion, file, line, function);
    __builtin_unreachable();
}

static void begin_process(void)
{
    owner = getpid();
    marks_reset();
    counters_reset();
    streams_reset();
    events_reset();
}

void blame_start(void)
{
    if (!settings.blame)
        return;
    begin_process();
    pthread_atfork(NULL, NULL, begin_process);
    on_exit(report_at_exit, NULL);
}
