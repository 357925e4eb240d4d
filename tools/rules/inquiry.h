/*
 * What the rules share. An incident is something that went wrong; each is offered to the rules in turn, and the first
 * that has evidence for its cause makes the finding. rules.c holds their order.
 */
#pragma once

#include "tools/model/model.h"
#include "tools/rules/finding.h"
#include "tools/rules/phrase.h"

/* A failed call with its repeats, a failed build, or a call that never returned. */
struct incident {
    const struct call *call;
    const struct build *build;   /* that the call was, or that it used; may be NULL */
    const struct launch *launch; /* if the call was one */
    const char *symbol;          /* the kernel or global that was asked for, or NULL */
    bool fails_build;            /* this is how `build` failed, or where it stopped */
    uint64_t count, last_position;
    bool later_succeeded; /* a call that does the same did */

    struct finding *finding; /* that explains it, once one does */
    bool is_consequence;     /* of the incident that `finding` was made for */
};

/* The examination of one process. */
struct inquiry {
    const struct model *model;
    const struct process *process;
    struct findings *findings;
    ARRAY(struct incident) incidents; /* in the order in which they ended */
    uint64_t last_build, last_launch; /* the positions of the last that did not fail, or 0 */
};

/* Gathers the incidents. Release with inquiry_end(). */
void inquiry_begin(struct inquiry *inquiry, const struct model *model, const struct process *process,
                   struct findings *findings);
void inquiry_end(struct inquiry *inquiry);

/* Adds a finding about an incident, as severe as what the program did next makes it. */
struct finding *inquiry_finding(const struct inquiry *inquiry, const struct incident *incident, enum cause cause);

/* How many of this process's findings so far are errors: of this cause; of any. */
size_t inquiry_found(const struct inquiry *inquiry, enum cause cause);
size_t inquiry_errors(const struct inquiry *inquiry);

/* False for NULL, and for a launch with a handle that no good build gave out. */
bool launches_real_kernel(const struct launch *launch);

bool happened_during(const struct call *call, uint64_t position);

/* Whether the call returned one of `statuses`, which end with 0. */
bool status_among(const struct call *call, const int32_t *statuses);
#define STATUS_IS(call, ...) status_among(call, (const int32_t[]){__VA_ARGS__, 0})

/* The build's image, or NULL. Of a linker's several, the last. */
const struct image *image_of(const struct build *build);

/* The device that a build was for; failing that, the first of its API. May be NULL. */
const struct device *device_of(const struct process *process, const struct build *build);

/* False for NULL. */
bool device_is_pocl(const struct device *device);

/* Each rule returns its finding, or NULL if the incident is not of its kind. */
typedef struct finding *rule(const struct inquiry *inquiry, const struct incident *incident);
rule explain_bad_pointer, explain_misuse, explain_shortage, explain_kernel_fault;
rule explain_architecture, explain_toolchain, explain_damaged_binary, explain_companion, explain_rejected_binary,
    explain_build_error, explain_global, explain_no_gpu, explain_hip_symbol;
rule explain_build_input, explain_build_option, explain_cache;
rule explain_context, explain_launch_limit, explain_argument, explain_kernel_name;

/* These two take what the others leave. */
rule explain_crash, report_unexplained;

/* What kept a process from its GPU without any call failing, such as a driver that never loaded. */
void note_unreachable_gpus(const struct inquiry *inquiry);

/* Wrong pointers that no call refused. */
void note_misuses(const struct inquiry *inquiry);
void note_bad_pointers(const struct inquiry *inquiry);

/* The launches that were unfinished when the program failed or died, where no fault was reported. */
void note_in_flight(const struct inquiry *inquiry);

/* Code that a compiler made at run time, and that the loader could not map as executable, or NULL. */
const struct library_load *unmappable_code(const struct process *process);

/* Cached code that could not be loaded, where the program failed and no GPU call did. */
void note_unmappable_cache(const struct inquiry *inquiry);

/* The calls that a live process is in. */
void note_running_calls(const struct inquiry *inquiry);
