/* How to supply a missing library, for the place in which the process ran. */
#pragma once

#include "tools/rules/finding.h"

/* Says where the process ran, and adds the fix. `wanted_by` may be NULL. */
void suggest_library_fix(struct finding *finding, const struct process *process, const struct library *wanted_by,
                         const char *name);

/* "libnvidia-nvvm" for "/usr/lib/libnvidia-nvvm.so.4", as a phrase. */
const char *library_stem(const char *name);
