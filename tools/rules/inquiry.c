#include "tools/rules/inquiry.h"

#include "base/map.h"
#include "tools/rules/recovery.h"

static const struct call *deciding_call(const struct build *build)
{
    return build->deciding_call ? build->deciding_call : &build->call;
}

static void add_failures(struct inquiry *inquiry)
{
    struct map covered = {0};
    array_each (item, &inquiry->process->failures) {
        const struct failure *failure = *item;
        const struct build *build = failure->build;
        bool fails_build =
            build && build->outcome == BUILD_FAILED && deciding_call(build)->began == failure->call.began;
        *array_push(&inquiry->incidents) = (struct incident){
            .call = &failure->call,
            .build = build,
            .launch = failure->launch,
            .symbol = failure->symbol,
            .fails_build = fails_build,
            .count = failure->count,
            .last_position =
                failure->last_position > failure->call.ended ? failure->last_position : failure->call.ended,
            .later_succeeded = failure->succeeded_at > failure->last_position,
        };
        if (fails_build)
            map_put(&covered, build->number, *item);
    }

    /* A child compiler, and a build with a callback, fail without any call failing. */
    array_each (build, &inquiry->process->builds) {
        const struct call *call = deciding_call(*build);
        if ((*build)->outcome == BUILD_FAILED && !map_get(&covered, (*build)->number))
            *array_push(&inquiry->incidents) = (struct incident){
                .call = call,
                .build = *build,
                .fails_build = true,
                .count = 1,
                .last_position = call->returned ? call->ended : call->began,
            };
    }
    map_free(&covered);
}

bool launches_real_kernel(const struct launch *launch)
{
    return launch && launch->kernel && launch->kernel->build && launch->kernel->build->outcome != BUILD_FAILED;
}

static void add_open_calls(struct inquiry *inquiry)
{
    array_each (open, &inquiry->process->open_calls) {
        if (!died_inside(inquiry->process, &open->call))
            continue;
        *array_push(&inquiry->incidents) = (struct incident){
            .call = &open->call,
            .build = open->build,
            .launch = open->launch,
            .fails_build = open->build && !open->launch && open->build->outcome == BUILD_UNFINISHED,
            .count = 1,
            .last_position = UINT64_MAX,
        };
        if (launches_real_kernel(open->launch) && open->call.began > inquiry->last_launch)
            inquiry->last_launch = open->call.began;
    }
}

/* An inner call ends before its parent, so a cause comes before its effect. Of open calls, the latest is first. */
static int compare_incidents(const void *left_pointer, const void *right_pointer)
{
    const struct call *left = ((const struct incident *)left_pointer)->call;
    const struct call *right = ((const struct incident *)right_pointer)->call;
    if (left->ended != right->ended)
        return left->ended < right->ended ? -1 : 1;
    return (left->began < right->began) - (left->began > right->began);
}

/* A library that is loaded lazily has not been tried yet, and a driver's own child is part of another build. */
static bool shows_progress(const struct build *build)
{
    return build->outcome != BUILD_FAILED && build->kind != BUILD_LIBRARY && !build->is_part_of_driver;
}

void inquiry_begin(struct inquiry *inquiry, const struct model *model, const struct process *process,
                   struct findings *findings)
{
    uint64_t kernel = process->last_success[ACTION_LAUNCH], graph = process->last_success[ACTION_LAUNCH_GRAPH];
    *inquiry = (struct inquiry){model, process, findings, .last_launch = kernel > graph ? kernel : graph};
    array_each (build, &process->builds)
        if (shows_progress(*build) && (*build)->call.began > inquiry->last_build)
            inquiry->last_build = (*build)->call.began;

    add_failures(inquiry);
    add_open_calls(inquiry);
    if (inquiry->incidents.count)
        qsort(inquiry->incidents.items, inquiry->incidents.count, sizeof(struct incident), compare_incidents);
}

void inquiry_end(struct inquiry *inquiry)
{
    array_free(&inquiry->incidents);
}

struct finding *inquiry_finding(const struct inquiry *inquiry, const struct incident *incident, enum cause cause)
{
    struct finding *finding =
        finding_add(inquiry->findings, cause, severity_of(inquiry, incident), inquiry->process, incident->call);
    /* The end, so that a cause inside a call sorts before the call. */
    finding->position = incident->call->ended;
    finding->repeats = incident->count ? incident->count - 1 : 0;
    return finding;
}

static size_t count_errors(const struct inquiry *inquiry, const enum cause *cause)
{
    size_t count = 0;
    for (size_t i = inquiry->findings->list.count;
         i-- > 0 && inquiry->findings->list.items[i]->process == inquiry->process;) {
        const struct finding *finding = inquiry->findings->list.items[i];
        count += finding->severity == SEVERITY_ERROR && (!cause || finding->cause == *cause);
    }
    return count;
}

size_t inquiry_found(const struct inquiry *inquiry, enum cause cause)
{
    return count_errors(inquiry, &cause);
}

size_t inquiry_errors(const struct inquiry *inquiry)
{
    return count_errors(inquiry, NULL);
}

bool happened_during(const struct call *call, uint64_t position)
{
    return call->began < position && position < call->ended;
}

bool status_among(const struct call *call, const int32_t *statuses)
{
    for (; call->returned && *statuses; statuses++)
        if (call->status == *statuses)
            return true;
    return false;
}

const struct image *image_of(const struct build *build)
{
    for (size_t index = build ? build->inputs.count : 0; index > 0; index--)
        if (build->inputs.items[index - 1].image)
            return build->inputs.items[index - 1].image;
    return NULL;
}

const struct device *device_of(const struct process *process, const struct build *build)
{
    if (build->devices.count)
        return build->devices.items[0];
    enum api api = build->call.api;
    api = api == API_HIPRTC ? API_HIP : api == API_OPENCL || api == API_HIP ? api : API_CUDA;
    array_each (device, &process->devices)
        if ((*device)->api == api)
            return *device;
    return NULL;
}

bool device_is_pocl(const struct device *device)
{
    return device && device->platform && strcmp(device->platform, "Portable Computing Language") == 0;
}
