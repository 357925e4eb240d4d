/* Which one of a trace's builds and launches is emitted. */
#pragma once

#include "tools/replay/selection.h"

/*
 * Of the selected steps, the build that was named, else the one that went wrong, else the only one. If there is none,
 * stops the program with a list to choose from.
 */
struct step emit_choice(const struct model *model, const struct steps *steps);
