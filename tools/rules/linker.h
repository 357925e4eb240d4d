/* PoCL links and loads each kernel when it first runs, often on a thread of its own, and aborts if it cannot. */
#pragma once

#include "tools/rules/inquiry.h"

/* build-input-missing, for a call that never returned. */
rule explain_absent_linker;

/* The same, where the process died between calls. */
void note_absent_linker(const struct inquiry *inquiry);

/* Whether the process died because a kernel could not be linked or loaded, so that no kernel is to blame. */
bool died_preparing_kernel(const struct process *process);
