/* Traces as API-neutral things, made in one pass that keeps live state and never an array of every call. */
#pragma once

#include "tools/model/process.h"

/* For commands that show events as they pass. What they are given is only valid meanwhile. Any may be NULL. */
struct model_observer {
    void *context;
    /* When a call returns; at the end, for each that never did. */
    void (*call)(void *context, const struct process *, const struct call *);
    void (*load)(void *context, const struct process *, const struct library_load *);
    void (*message)(void *context, const struct process *, const struct driver_message *);
    void (*process_begins)(void *context, const struct process *);
    void (*process_ends)(void *context, const struct process *);
    /* Before all else, with the wall time at which the earliest process started. */
    void (*reading_begins)(void *context, uint64_t wall_time_ns);
};

struct model {
    ARRAY(struct process *) processes;
    ARRAY(struct trace_file *) files; /* private */
};

/*
 * Reads traces: each path is a file, a folder of traces, or "-". Stops the program with one line and EXIT_UNUSABLE on
 * input that cannot be used. `observer` may be NULL. The model lives until the program ends.
 */
void model_read(struct model *model, char *const *paths, size_t count, const struct model_observer *observer);

/* The same for the indexed files that `model->files` lists already. */
void model_read_files(struct model *model, const struct model_observer *observer);
