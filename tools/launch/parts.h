/* The traces that a process tree left in one folder: completing their endings, and joining them into one file. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/array.h"

/* All zeros is empty. It owns its paths. */
struct parts {
    ARRAY(char *) finished;
    ARRAY(char *) live; /* their writers still run */
};

/* How a child ended. */
struct ending {
    pid_t pid, parent;
    int status;         /* from waitpid() */
    uint64_t time_ns;   /* by CLOCK_MONOTONIC */
    bool relays_signal; /* the child is a wrapper that is known to end by its own child's signal */
};

/* Lists a folder's traces. Writers get a moment to end, since a signal to the whole group reaches them one by one. */
void parts_list(struct parts *parts, const char *folder);

/* Writes the ending into the finished trace that it belongs to, if one can be told. */
void parts_add_ending(const struct parts *parts, const struct ending *ending);

/*
 * Joins the finished traces into a new file at `*path`, or at that name with a suffix, which then replaces it. Deletes
 * them once it is whole. False, with errno, if that failed and they were kept.
 */
bool parts_join(const struct parts *parts, char **path);

void parts_free(struct parts *parts);

uint64_t monotonic_nanoseconds(void);
