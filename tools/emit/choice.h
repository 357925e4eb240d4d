/* Which one of a trace's builds and launches is emitted. */
#pragma once

#include "tools/replay/selection.h"

/*
 * Of the selected steps, the one that went wrong, else the only launch, else the only build. If there is no such one,
 * stops the program with a list to choose from.
 */
struct step emit_choice(const struct model *model, const struct steps *steps);
