/* Why a dlopen failed, from the loader's words and the searches that the shim repeated. */
#pragma once

#include "format/api/loader_error.h"
#include "tools/rules/finding.h"

struct load_failure {
    const struct process *process;
    const struct library_load *load;
    struct loader_error error;
    const struct library_search *culprit; /* for the library at fault; may be NULL */
    bool is_absent;                       /* the file that was asked for, and not some dependency */
    enum cause cause;                     /* driver-load-failed, library-shadowed or c-runtime-too-old */
};

/* The load must have a name and an error. */
void load_failure_read(struct load_failure *failure, const struct process *process, const struct library_load *load);

/* Gives the finding its title, evidence and fix. `subject` is what did not load, in words. */
void load_failure_describe(const struct load_failure *failure, struct finding *finding, const char *subject);
