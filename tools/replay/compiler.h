/* NVRTC and hiprtc, for a source that comes from no trace. */
#pragma once

#include "tools/replay/step.h"

/* `recorded` is as for driver_load(). */
bool compiler_load(enum api api, const struct library *recorded, struct step_reply *reply);

/* Compiles with one option or none. Returns the machine code, which the caller frees, or NULL. */
void *compiler_make_code(enum api api, const char *name, const char *source, const char *option,
                         struct step_reply *reply);

/* Compiles the step's origin again, for `architecture` unless that is 0. The caller frees the code. */
void *compiler_remake(const struct step *step, unsigned architecture, struct step_reply *reply);
