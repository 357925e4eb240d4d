/*
 * Where the rest of the shim sends its records. Routine calls go to the calling thread's own journal, with no lock.
 * Everything else goes to one shared journal, which the size cap spares.
 */
#pragma once

#include "format/trace/record.h"
#include "shim/hot.h"
#include "shim/record/regions.h"

struct thread {
    bool busy; /* inside the shim: calls that arrive now are its own or a signal handler's, and are not recorded */
    uint32_t id;
    uint64_t tick;
    uint32_t last_repeat; /* see repeats.h */
    struct thread_space *space;
    struct journal *journal; /* in that space */
};

/* Initial-exec, since the general model may call malloc or take the loader's lock. */
extern __thread struct thread this_thread __attribute__((tls_model("initial-exec")));

/* Differs in a forked child, whose trace starts empty: what was defined in an earlier generation must be again. */
extern unsigned recorder_generation HOT_DATA;

void recorder_start(void);

/* Has `reset` called in each forked child, while it has one thread. For caches of what the trace already holds. */
void recorder_on_fork(void (*reset)(void));

/* Gives the process a trace file, if it has none yet. False if nothing can be recorded. */
bool recorder_activate(void);

/* Whether the process has a trace file. */
bool recorder_is_active(void);

/* This thread's buffer of MAX_RECORD_SIZE bytes, or NULL without memory. */
uint8_t *recorder_scratch(void);

void recorder_write(const struct record_writer *record, enum retention retention);

/* Writes a routine record with the time of this thread's last one. */
void recorder_write_at_once(const struct record_writer *record);

/* Spares the chunk that holds this thread's latest routine record from the size cap. */
void recorder_pin_latest(void);

/* For CLTRACE_KEEP=failed. */
void recorder_note_failure(void);

/* These do nothing in the child of vfork(), which shares its parent's memory. */
void recorder_exit(int status);
void recorder_exec_begins(void);
void recorder_exec_failed(void);
