#include "tools/rules/linker.h"

#include <signal.h>

#include "tools/rules/recovery.h"
#include "tools/support/text.h"

/* Without the launcher, the signal is not known. */
static bool may_have_aborted(const struct process *process)
{
    return process_died(process) && (process->end != END_SIGNALLED || process->end_value == SIGABRT);
}

/* One that is cached needs no linker. `launch` is one that never returned, or NULL. */
static const struct kernel *kernel_without_linker(const struct process *process, const struct launch *launch)
{
    const struct device *device = NULL;
    if (!process->lacks_linker || !may_have_aborted(process))
        return NULL;
    array_each (build, &process->builds) {
        if ((*build)->is_part_of_driver)
            return NULL;
        device = (*build)->call.api == API_OPENCL ? device_of(process, *build) : device;
    }
    const struct kernel *unlinked = NULL;
    array_each (kernel, &process->kernels) {
        bool is_launched = (*kernel)->launches || (launch && launch->kernel == *kernel);
        array_each (load, &process->loads)
            is_launched &= !(*load)->name || !ends_with((*load)->name, phrase("/%s.so", (*kernel)->name));
        unlinked = is_launched ? *kernel : unlinked;
    }
    return device_is_pocl(device) ? unlinked : NULL;
}

static void describe(struct finding *finding, const struct kernel *unlinked)
{
    finding_title(finding, "PoCL needs the linker ld, and there is none on PATH");
    finding_evidence(finding, "PoCL links a kernel when it is first launched, and %s was never linked or loaded",
                     unlinked->name);
    finding_fix(finding, "install binutils, with the development files of GCC and the C library, and put ld on PATH");
}

struct finding *explain_absent_linker(const struct inquiry *inquiry, const struct incident *incident)
{
    const struct process *process = inquiry->process;
    const struct kernel *unlinked = kernel_without_linker(process, incident->launch);
    if (!unlinked || incident->call->api != API_OPENCL || incident->fails_build)
        return NULL;
    struct finding *finding = inquiry_finding(inquiry, incident, CAUSE_BUILD_INPUT_MISSING);
    finding_evidence(finding, "the process %s inside %s (%s)", phrase_ending(process), incident->call->name,
                     phrase_place(NULL, incident->call));
    describe(finding, unlinked);
    return finding;
}

void note_absent_linker(const struct inquiry *inquiry)
{
    const struct process *process = inquiry->process;
    const struct kernel *unlinked = kernel_without_linker(process, NULL);
    if (!unlinked || inquiry_errors(inquiry))
        return;
    struct finding *finding = finding_add(inquiry->findings, CAUSE_BUILD_INPUT_MISSING, SEVERITY_ERROR, process, NULL);
    finding->position = inquiry->last_launch;
    finding_evidence(finding, "the process %s", phrase_ending(process));
    describe(finding, unlinked);
}

static bool last_link_failed(const struct process *process)
{
    bool has_failed = false;
    array_each (build, &process->builds)
        if ((*build)->is_part_of_driver)
            has_failed = (*build)->outcome == BUILD_FAILED;
    return has_failed;
}

bool died_preparing_kernel(const struct process *process)
{
    return may_have_aborted(process) &&
           (kernel_without_linker(process, NULL) || last_link_failed(process) || unmappable_code(process));
}
