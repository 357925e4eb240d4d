/* offload-fell-back: GCC's runtime found no way to a GPU. It then runs the code on the host, and says nothing. */
#include <inttypes.h>
#include <strings.h>

#include "format/trace/record.h"
#include "tools/rules/offload.h"
#include "tools/rules/recovery.h"

#define PLUGIN_PREFIX "libgomp-plugin-"
#define PLUGIN_FIX "install the %s that belongs to this libgomp, or use the libgomp that has one"

static const struct plugin {
    const char *name, *driver, *target;
    enum offload_device_type type;
} plugins[] = {
    {PLUGIN_PREFIX "nvptx.", "libcuda.so", "nvptx-none", OFFLOAD_NVIDIA},
    {PLUGIN_PREFIX "gcn.", "libhsa-runtime", "amdgcn-amdhsa", OFFLOAD_RADEON},
};

/* What kept a runtime from a GPU. Each comes later on the way there, so the greatest is the one worth removing. */
enum obstacle_kind {
    OBSTACLE_NO_SUPPORT,
    OBSTACLE_PLUGIN,
    OBSTACLE_PLUGIN_REJECTED,
    OBSTACLE_DRIVER,
    OBSTACLE_DRIVER_REJECTED,
    OBSTACLE_INITIALISATION,
    OBSTACLE_NO_DEVICE,
    OBSTACLE_NO_IMAGE,
    OBSTACLE_NONE,
};

struct obstacle {
    enum obstacle_kind kind;
    const struct plugin *plugin;     /* NULL if it is none of the known ones */
    const struct library_load *load; /* that failed; else the plugin's */
    const struct call *call;         /* the driver's failed initialisation */
};

/* Each plugin drives one vendor's GPUs. */
static bool loads_plugin(const struct library_load *load, const struct offload_runtime *runtime)
{
    return load->caller == runtime->library && load->name && starts_with(file_name_of(load->name), PLUGIN_PREFIX);
}

static bool variable_is(const struct process *process, const char *name, const char *value)
{
    const char *actual = process_variable(process, name);
    return actual && strcasecmp(actual, value) == 0;
}

static bool is_openacc(const struct offload_runtime *runtime)
{
    return !runtime->first_work ||
           !(starts_with(runtime->first_work->name, "omp_") || starts_with(runtime->first_work->name, "GOMP_"));
}

/* Most OpenACC directives become calls that cannot be traced. The first shows as a search for plugins in no call. */
bool was_asked_to_offload(const struct process *process, const struct offload_runtime *runtime)
{
    if (variable_is(process, "OMP_TARGET_OFFLOAD", "disabled") ||
        (is_openacc(runtime) && variable_is(process, "ACC_DEVICE_TYPE", "host")))
        return false;
    array_each (load, &process->loads)
        if (loads_plugin(*load, runtime) && !(*load)->during && runtime->image_types)
            return true;
    return runtime->first_work != NULL;
}

static const struct library_load *driver_load(const struct process *process, const struct obstacle *obstacle)
{
    const struct library_load *last = NULL;
    array_each (item, &process->loads) {
        const struct library_load *load = *item;
        if (load->caller == obstacle->load->result && load->name && strstr(load->name, obstacle->plugin->driver))
            last = load;
    }
    return last;
}

static const struct call *failed_initialisation(const struct process *process)
{
    array_each (failure, &process->failures)
        if ((*failure)->call.api == API_CUDA && (*failure)->call.action == ACTION_INITIALISE)
            return &(*failure)->call;
    return NULL;
}

static bool has_cuda_device(const struct process *process)
{
    array_each (device, &process->devices)
        if ((*device)->api == API_CUDA)
            return true;
    return false;
}

static bool has_image_for(const struct offload_runtime *runtime, const struct plugin *plugin)
{
    return plugin && runtime->image_types >> plugin->type & 1;
}

static struct obstacle follow_plugin(const struct process *process, const struct offload_runtime *runtime,
                                     const struct library_load *load)
{
    struct obstacle obstacle = {load->error ? OBSTACLE_PLUGIN : OBSTACLE_NONE, .load = load};
    for (size_t index = 0; index < COUNT_OF(plugins); index++)
        if (starts_with(file_name_of(load->name), plugins[index].name))
            obstacle.plugin = &plugins[index];
    if (!load->result || !obstacle.plugin)
        return obstacle;

    const struct library_load *driver = driver_load(process, &obstacle);
    if (!driver && load->result->unloaded) {
        obstacle.kind = OBSTACLE_PLUGIN_REJECTED;
    } else if (driver && driver->error) {
        obstacle.kind = OBSTACLE_DRIVER;
        obstacle.load = driver;
    } else if (obstacle.plugin->type == OFFLOAD_NVIDIA && !has_cuda_device(process)) {
        obstacle.call = failed_initialisation(process);
        bool was_started = process->last_success[ACTION_INITIALISE] || !driver;
        obstacle.kind = obstacle.call ? OBSTACLE_INITIALISATION
                        : was_started ? OBSTACLE_NO_DEVICE
                                      : OBSTACLE_DRIVER_REJECTED;
    } else if (runtime->first_region && !has_image_for(runtime, obstacle.plugin)) {
        obstacle.kind = OBSTACLE_NO_IMAGE;
    }
    return obstacle;
}

/* A plugin that the program has code for matters more than one that got further, unless that one reached a GPU. */
static unsigned relevance(const struct offload_runtime *runtime, const struct obstacle *obstacle)
{
    if (obstacle->kind == OBSTACLE_NONE)
        return UINT32_MAX;
    return obstacle->kind + (has_image_for(runtime, obstacle->plugin) ? OBSTACLE_NONE : 0);
}

static struct obstacle find_obstacle(const struct process *process, const struct offload_runtime *runtime)
{
    /* Other runtimes reach their GPUs in other ways, and a forked child's plugins were loaded by its parent. */
    if (!starts_with(library_label(runtime->library), "libgomp") || process->forked ||
        !was_asked_to_offload(process, runtime))
        return (struct obstacle){.kind = OBSTACLE_NONE};
    struct obstacle best = {.kind = OBSTACLE_NO_SUPPORT};
    array_each (load, &process->loads) {
        if (!loads_plugin(*load, runtime))
            continue;
        struct obstacle obstacle = follow_plugin(process, runtime, *load);
        if (relevance(runtime, &obstacle) > relevance(runtime, &best))
            best = obstacle;
    }
    return best;
}

bool fell_back(const struct process *process, const struct offload_runtime *runtime)
{
    return find_obstacle(process, runtime).kind != OBSTACLE_NONE;
}

/* Adds the evidence and the fix, and returns the reason in a few words. */
static const char *describe_obstacle(struct finding *finding, const struct process *process,
                                     const struct obstacle *obstacle)
{
    const struct library_load *load = obstacle->load;
    const char *visible = process_variable(process, "CUDA_VISIBLE_DEVICES");
    if (load && load->error)
        finding_evidence(finding, "the loader said: %s", load->error);
    switch (obstacle->kind) {
    case OBSTACLE_NO_SUPPORT:
        finding_fix(finding, "use the libgomp of the compiler that built the offload code");
        return "it was built without GPU plugins";
    case OBSTACLE_PLUGIN:
        finding_fix(finding, PLUGIN_FIX, load->name);
        return phrase("%s did not load", load->name);
    case OBSTACLE_PLUGIN_REJECTED:
        finding_evidence(finding, "it loaded %s and closed it unused, as it does a plugin of another GCC release",
                         load->result->path);
        finding_fix(finding, PLUGIN_FIX, load->name);
        return phrase("it rejected %s", load->name);
    case OBSTACLE_DRIVER:
        finding_fix(finding, "install the GPU's driver%s, or add the folder of %s to LD_LIBRARY_PATH",
                    process->container ? " on the host and give the container the GPU" : "", load->name);
        return phrase("its plugin could not load %s", load->name);
    case OBSTACLE_DRIVER_REJECTED:
        finding_evidence(finding, "the plugin loaded the driver and never called cuInit, as it does when a function is "
                                  "missing; GCC 14's then ends the program");
        finding_fix(finding, "update the GPU's driver; `cltrace-report libs` shows which copy was loaded");
        return "its plugin rejected the driver";
    case OBSTACLE_NO_IMAGE:
        finding_fix(finding, "install GCC's offload compiler, and compile and link with -foffload=%s",
                    obstacle->plugin->target);
        return phrase("it was given no device code for %s", obstacle->plugin->target);
    default:
        if (visible)
            finding_evidence(finding, "CUDA_VISIBLE_DEVICES was \"%s\"", visible);
        finding_fix(finding, "check that nvidia-smi sees a GPU here%s",
                    visible ? ", and that CUDA_VISIBLE_DEVICES names it" : "");
        return obstacle->call ? phrase_outcome(obstacle->call) : "its plugin found no device";
    }
}

static void describe(struct finding *finding, const struct process *process, const struct offload_runtime *runtime,
                     const struct obstacle *obstacle)
{
    const struct call *work = runtime->first_work, *result = runtime->host_result;
    bool gave_up =
        finding->severity == SEVERITY_ERROR || (obstacle->kind == OBSTACLE_DRIVER_REJECTED && process_failed(process));
    finding_evidence(finding, "the runtime is %s", runtime->library->path);
    finding_title(finding, "%s %s, because %s", library_label(runtime->library),
                  gave_up ? "found no GPU to offload to" : "used the host instead of a GPU",
                  describe_obstacle(finding, process, obstacle));
    if (work && (!result || result->number != work->number))
        finding_evidence(finding, "it was first asked to offload by %s (%s)", work->name, phrase_place(NULL, work));
    if (result)
        finding_evidence(finding, "%s (%s) returned the host pointer that it was given, %#" PRIx64, result->name,
                         phrase_place(NULL, result), record_number(result->outputs, FIELD_ADDRESS));
    if (!gave_up)
        finding_fix(finding, "if the host is what you want, set %s",
                    is_openacc(runtime) ? "ACC_DEVICE_TYPE=host" : "OMP_TARGET_OFFLOAD=disabled");
}

/* A runtime that was told to use a GPU exits rather than fall back. */
static bool was_refused(const struct inquiry *inquiry, const struct offload_runtime *runtime)
{
    const struct process *process = inquiry->process;
    const struct call *work = runtime->first_work;
    bool variable_demands = is_openacc(runtime) ? process_variable(process, "ACC_DEVICE_TYPE") != NULL
                                                : variable_is(process, "OMP_TARGET_OFFLOAD", "mandatory");
    if (process->end != END_EXITED || !process_failed(process))
        return false;
    return work ? !work->returned && (variable_demands || record_number(work->inputs, FIELD_TYPE)) : variable_demands;
}

static struct finding *report(const struct inquiry *inquiry, const struct offload_runtime *runtime,
                              enum severity severity)
{
    struct obstacle obstacle = find_obstacle(inquiry->process, runtime);
    if (obstacle.kind == OBSTACLE_NONE)
        return NULL;
    struct finding *finding =
        finding_add(inquiry->findings, CAUSE_OFFLOAD_FELL_BACK, severity, inquiry->process, runtime->first_work);
    describe(finding, inquiry->process, runtime, &obstacle);
    return finding;
}

static bool is_refusal(const struct inquiry *inquiry, const struct incident *incident,
                       const struct offload_runtime *runtime)
{
    const struct call *call = incident->call;
    return was_refused(inquiry, runtime) && ((runtime->first_work && call->number == runtime->first_work->number) ||
                                             call == find_obstacle(inquiry->process, runtime).call);
}

struct finding *explain_offload_refusal(const struct inquiry *inquiry, const struct incident *incident)
{
    array_each (runtime, &inquiry->process->offload_runtimes)
        if (is_refusal(inquiry, incident, runtime))
            return report(inquiry, runtime, SEVERITY_ERROR);
    return NULL;
}

static bool is_reported(const struct inquiry *inquiry, const struct offload_runtime *runtime)
{
    array_each (incident, &inquiry->incidents)
        if (incident->finding && is_refusal(inquiry, incident, runtime))
            return true;
    return false;
}

void note_offload_fallbacks(const struct inquiry *inquiry)
{
    array_each (runtime, &inquiry->process->offload_runtimes)
        if (!is_reported(inquiry, runtime))
            report(inquiry, runtime, was_refused(inquiry, runtime) ? SEVERITY_ERROR : SEVERITY_WARNING);
}
