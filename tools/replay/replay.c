/* The order of the steps, and which worker does each. */
#include "tools/replay/replay.h"

#include "tools/replay/backend.h"
#include "tools/replay/scratch.h"
#include "tools/replay/worker.h"
#include "tools/support/text.h"

/* Far past any real program, but a made-up trace cannot keep the machine busy without end. */
enum {
    MAX_STEPS = 100000,
    MAX_LOG_BYTES = 256 << 20
};

struct schedule {
    struct replay *replay;
    const struct replay_settings *settings;
    const char *scratch;
    struct worker workers[API_COUNT];
    char *obstacles[API_COUNT]; /* why an API is unavailable; it is not tried again */
    struct step_reply *reply;   /* to the latest step */
    size_t steps, log_bytes;
};

struct launches {
    ARRAY(const struct launch *) list;
};

static void skip(struct step_reply *reply, enum step_outcome outcome, const char *reason)
{
    memset(reply, 0, sizeof *reply);
    step_end(reply, outcome, "%s", reason);
}

static void attempt(struct worker *worker, const struct step *step, struct step_reply *reply)
{
    if (step->launch && worker->built != step->build) {
        struct step build = *step;
        build.launch = NULL;
        worker_run(worker, &build, reply);
        if (reply->outcome != STEP_DONE) {
            skip(reply, STEP_SKIPPED, "its build did not succeed a second time");
            return;
        }
    }
    worker_run(worker, step, reply);
}

static void perform(struct schedule *schedule, const struct step *step)
{
    enum api api = step->build->call.api;
    struct step_reply *reply = schedule->reply;
    if (step->build->kind == BUILD_CHILD) {
        skip(reply, STEP_SKIPPED, "it ran as a child process, and replay never runs a command from a trace");
    } else if (!backend_of(api)) {
        skip(reply, STEP_SKIPPED, "this release cannot replay that call");
    } else if (schedule->obstacles[api]) {
        skip(reply, STEP_UNAVAILABLE, schedule->obstacles[api]);
    } else if (++schedule->steps > MAX_STEPS) {
        skip(reply, STEP_SKIPPED, "the trace has too many builds and kernels");
    } else {
        struct worker *worker = &schedule->workers[api];
        bool may_be_damaged = worker->has_launched;
        attempt(worker, step, reply);
        /* An earlier kernel may have damaged the worker without faulting, so only a fresh one's word counts. */
        if (may_be_damaged && (reply->outcome == STEP_FAILED || reply->outcome == STEP_CRASHED))
            attempt(worker, step, reply);
        if (reply->outcome == STEP_UNAVAILABLE)
            schedule->obstacles[api] = string_format("%s", reply->reason);
    }
}

static void add_launch(struct schedule *schedule, const struct process *process, const struct launch *launch)
{
    *array_push(&schedule->replay->launches) = (struct replayed_launch){process, launch, schedule->reply->outcome,
                                                                        string_format("%s", schedule->reply->reason)};
}

static const struct replayed_build *add_build(struct schedule *schedule, const struct step *step)
{
    const struct step_reply *reply = schedule->reply;
    struct replayed_build *replayed = array_push(&schedule->replay->builds);
    schedule->log_bytes += strlen(reply->log);
    *replayed = (struct replayed_build){
        .process = step->process,
        .build = step->build,
        .outcome = reply->outcome,
        .reason = string_format("%s", reply->reason),
        .log = string_format("%s", schedule->log_bytes > MAX_LOG_BYTES ? "" : reply->log),
        .device = string_format("%s", reply->device),
        .driver_version = string_format("%s", reply->driver_version),
        .api_version = reply->api_version,
    };
    enum comparison comparison = replay_compare(replayed);
    bool differs = comparison == COMPARISON_FAILS_THERE || comparison == COMPARISON_FAILS_HERE;
    replayed->libraries = string_format("%s", differs ? reply->libraries : "");
    return replayed;
}

static void replay_build(struct schedule *schedule, const struct process *process, const struct build *build,
                         const struct launches *launches)
{
    struct step step = {process, build, NULL, schedule->settings, schedule->scratch, NULL};
    perform(schedule, &step);
    const struct replayed_build *replayed = add_build(schedule, &step);
    for (size_t index = 0; launches && index < launches->list.count; index++) {
        step.launch = launches->list.items[index];
        if (replayed->outcome == STEP_DONE)
            perform(schedule, &step);
        else if (replayed->outcome == STEP_SKIPPED || replayed->outcome == STEP_UNAVAILABLE)
            step_end(schedule->reply, replayed->outcome, "%s", replayed->reason);
        else
            step_end(schedule->reply, STEP_SKIPPED, "build %u did not succeed here", build->number);
        add_launch(schedule, process, step.launch);
    }
}

/* A kernel that the driver never accepted still has the launch that it refused, or in which the process died. */
const struct launch *chosen_launch(const struct process *process, const struct kernel *kernel)
{
    if (kernel->first)
        return kernel->first;
    array_each (open, &process->open_calls)
        if (open->launch && open->launch->kernel == kernel)
            return open->launch;
    array_each (failure, &process->failures)
        if ((*failure)->launch && (*failure)->launch->kernel == kernel)
            return (*failure)->launch;
    return NULL;
}

static void replay_process(struct schedule *schedule, const struct process *process)
{
    struct map by_build = {0};
    array_each (kernel, &process->kernels) {
        const struct launch *launch = chosen_launch(process, *kernel);
        if (!launch)
            continue;
        struct launches *launches =
            map_get(&by_build, (uintptr_t)(*kernel)->build) ?: allocate_zeroed(sizeof *launches);
        map_put(&by_build, (uintptr_t)(*kernel)->build, launches);
        *array_push(&launches->list) = launch;
        if (!(*kernel)->build) {
            step_end(schedule->reply, STEP_SKIPPED, "the trace does not say which build it came from");
            add_launch(schedule, process, launch);
        }
    }
    /* The driver here runs its own linker, if it needs one. */
    array_each (build, &process->builds)
        if (!(*build)->is_part_of_driver)
            replay_build(schedule, process, *build, map_get(&by_build, (uintptr_t)*build));

    map_each (entry, &by_build) {
        struct launches *launches = entry->value;
        array_free(&launches->list);
        free(launches);
    }
    map_free(&by_build);
}

void replay_run(const struct model *model, const struct replay_settings *settings, struct replay *replay)
{
    *replay = (struct replay){0};
    struct schedule schedule = {.replay = replay,
                                .settings = settings,
                                .scratch = scratch_make(),
                                .reply = allocate_zeroed(sizeof *schedule.reply)};
    array_each (process, &model->processes)
        replay_process(&schedule, *process);
    for (size_t api = 0; api < API_COUNT; api++) {
        worker_stop(&schedule.workers[api]);
        free(schedule.obstacles[api]);
    }
    free(schedule.reply);
    scratch_finish();
}
