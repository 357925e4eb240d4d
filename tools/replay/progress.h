/* One line on standard error that says how far a replay has come. Only on a terminal. */
#pragma once

#include "tools/replay/step.h"

void progress_show(const struct step *step, size_t index, size_t count);
void progress_clear(void);
