/* duplicate-runtime: two copies of an offload runtime, each with its own device and its own table of mapped data. */
#include "tools/rules/offload.h"
#include "tools/support/text.h"

/* "libgomp" of libgomp.so.1, and of libgomp-a34b3233.so.1 as a wheel renames it. */
static struct bytes family_of(const struct library *library)
{
    const char *label = library_label(library);
    return (struct bytes){(const uint8_t *)label, strcspn(label, "-.")};
}

static bool is_copy_of(const struct library *library, const struct library *original)
{
    struct bytes family = family_of(original), other = family_of(library);
    return library != original && !library->unloaded && !strstr(library_label(library), "-plugin-") &&
           family.size == other.size && memcmp(family.data, other.data, family.size) == 0;
}

static const struct offload_runtime *calls_to(const struct process *process, const struct library *library)
{
    array_each (runtime, &process->offload_runtimes)
        if (runtime->library == library)
            return runtime;
    return NULL;
}

static const char *phrase_calls(const struct offload_user *user)
{
    struct text text = {0};
    array_each (name, &user->calls)
        text_add(&text, "%s%s", name == user->calls.items ? "" : ", ", *name);
    return phrase_of(text_take(&text));
}

static void describe_copy(struct finding *finding, const struct process *process, const struct library *library)
{
    const struct offload_runtime *runtime = calls_to(process, library);
    if (!runtime || !runtime->users.count) {
        finding_evidence(finding, "%s got no offload call", library->path);
        return;
    }
    array_each (user, &runtime->users)
        finding_evidence(finding, "%s is used by %s: %s", library->path, library_label(user->library),
                         phrase_calls(user));
}

static void report(const struct inquiry *inquiry, const struct offload_runtime *runtime)
{
    const struct process *process = inquiry->process;
    struct finding *finding = NULL;
    array_each (item, &process->libraries) {
        if (!is_copy_of(*item, runtime->library))
            continue;
        if (!finding) {
            finding = finding_add(inquiry->findings, CAUSE_DUPLICATE_RUNTIME, SEVERITY_NOTE, process, NULL);
            finding->position = UINT64_MAX;
            describe_copy(finding, process, runtime->library);
        }
        describe_copy(finding, process, *item);
        if (calls_to(process, *item) || fell_back(process, runtime))
            finding->severity = SEVERITY_WARNING;
    }
    if (!finding)
        return;
    struct bytes family = family_of(runtime->library);
    finding_title(finding, "the process has more than one copy of %.*s", (int)family.size, (const char *)family.data);
    finding_evidence(finding, "each copy picks its own device, and knows only the code and data that it was given");
    if (finding->severity == SEVERITY_WARNING)
        finding_fix(finding, "link all offload code to one copy, or put the compiler's own in LD_PRELOAD so that it "
                             "answers every call");
}

static bool has_earlier_copy(const struct process *process, const struct offload_runtime *runtime)
{
    for (const struct offload_runtime *other = process->offload_runtimes.items; other < runtime; other++)
        if (is_copy_of(runtime->library, other->library) && was_asked_to_offload(process, other))
            return true;
    return false;
}

void note_duplicate_runtimes(const struct inquiry *inquiry)
{
    const struct process *process = inquiry->process;
    array_each (runtime, &process->offload_runtimes)
        if (!runtime->library->unloaded && was_asked_to_offload(process, runtime) &&
            !has_earlier_copy(process, runtime))
            report(inquiry, runtime);
}
