/* library-shadowed, where the library did load: a function was then not found in it, and another copy has it. */
#include "tools/rules/copies.h"
#include "tools/rules/no_gpu.h"
#include "tools/rules/recovery.h"

/* Runtimes look for functions that they can do without, so this one must have been the last thing that happened. */
static bool was_last(const struct inquiry *inquiry, uint64_t position)
{
    for (enum action action = 0; action < ACTION_COUNT; action++)
        if (weight_of(action) >= WEIGHT_SETUP && inquiry->process->last_success[action] > position)
            return false;
    array_each (incident, &inquiry->incidents)
        if (incident->call->began > position && weight_of(incident->call->action) >= WEIGHT_SETUP)
            return false;
    return true;
}

void note_missing_function(const struct inquiry *inquiry)
{
    const struct process *process = inquiry->process;
    const struct library_search *search = NULL;
    array_each (each, &process->surroundings.searches)
        if (each->symbol && !each->error)
            search = each;
    if (!search)
        return;
    const struct library_copy *better = better_copy(search);
    /* NVIDIA's newer copy is there for a program that chooses it, and did not lose to the driver's own. */
    if (!better || (is_compat_path(better->target) && better->place > PLACE_SYSTEM) ||
        !was_last(inquiry, search->position))
        return;

    struct finding *finding = finding_add(inquiry->findings, CAUSE_LIBRARY_SHADOWED, SEVERITY_ERROR, process, NULL);
    finding->position = search->position;
    finding_title(finding, "%s lacks %s, and hides a copy that has it", copy_with(search, FACT_CHOSEN)->path,
                  search->symbol);
    finding_evidence(finding, "%s wanted that function, and the process then %s", file_name_of(search->wanted_by),
                     phrase_ending(process));
    evidence_choice(finding, process, search);
    finding_evidence(finding, "%s, in %s, has it", better->path, phrase_way_to(process, better));
    suggest_other_copy(finding, process, search, better);
}
