/*
 * This process's trace: its file, and the chunks that wait for one. When the file cannot take more, the store says so
 * once and stops, and the program runs on. Safe to call from any thread.
 */
#pragma once

#include "shim/hot.h"
#include "shim/record/journal.h"

/* Begins a new stream with no file, and gives its id. In a forked child, this lets go of the parent's trace. */
uint64_t store_reset(void);

/* Creates the file. `facts` is sealed into it first, and then the chunks that were held in memory. */
bool store_open(struct journal *facts);

/* False once recording has stopped or the trace is closed. */
extern bool store_accepts HOT_DATA;

/* Moves a journal from memory into a slot of the file. Unless it is `essential`, only while slots are in their share.
 */
bool store_attach(struct journal *journal, bool essential);

/* Compresses the journal's chunk into the file, and restarts it. */
bool store_seal(struct journal *journal);

/* For a journal that is not mapped: writes what was appended since `used_before`. */
bool store_write_through(struct journal *journal, uint32_t used_before);

/* Whether what is kept from now on will outlast the size cap. */
bool store_has_lasting_room(void);

/* Notes how the process ends. The journals stay open, since an exec may fail: STREAM_OPEN takes the note back. */
void store_mark_end(enum stream_end end, int value);

/* Notes the exit status, and squeezes the free space out of the file, or deletes it. May run in a signal handler. */
void store_close(int exit_status, bool delete);

/* True for one caller, when it is time to write again what must outlast the size cap. It then says when it is done. */
extern bool store_wants_restating HOT_DATA;
static inline bool store_asks_to_restate(void)
{
    return __atomic_load_n(&store_wants_restating, __ATOMIC_RELAXED) &&
           __atomic_exchange_n(&store_wants_restating, false, __ATOMIC_RELAXED);
}
void store_note_restated(void);
