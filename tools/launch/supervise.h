/* Running a program as if the launcher were not there: same process group, terminal, signal state and ending. */
#pragma once

#include "tools/launch/parts.h"

/*
 * Runs `words` to its end, and passes signals on meanwhile. Returns 0, or the errno of a failed exec. Signals stay
 * blocked afterwards, so that a second Ctrl-C cannot cost the trace.
 */
int supervise(char *const *words, struct ending *ending);

/* Takes signals again as the launcher did when it started. */
void supervise_restore_signals(void);

/* Ends this process with a wait status. */
_Noreturn void supervise_end_like(int status);
