/* Compilers that run as child processes, from their start to their exit status. Everything here keeps errno. */
#pragma once

#include "shim/children/notes.h"

void children_start(void);

/* In a child, around each exec that it tries. The note may be NULL; `error` is the failed exec's. */
struct note *children_exec_begins(const char *path, char *const arguments[]);
void children_exec_failed(struct note *note, int error);

/*
 * In the parent: records what has become of a posted note's child so far, and frees the note if that is all. The note
 * may be NULL. In what may be a signal handler, the records are left to a later call.
 */
void children_update(struct note *note, const void *caller);
void children_ended(struct note *note, int wait_status, const void *caller);

/* Before the trace is closed. */
void children_finish(void);
