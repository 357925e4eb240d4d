/* What the verdict says about CLTRACE_CAPTURE. */
#pragma once

#include "tools/rules/inquiry.h"

/* Adds to the fix the command that captures this launch; or, if the trace holds it, the one that replays it. */
void suggest_capture(struct finding *finding, const struct process *process, const struct launch *launch);

/* capture-incomplete: the launches that were asked for but not kept, and the outputs that were not. */
void note_capture_misses(const struct inquiry *inquiry);
