/*
 * The calls that made the memory which the program still holds. The size cap drops the oldest routine calls, so these
 * are written again each time that the trace has grown by a part of the cap, and the latest copy is always in the file.
 */
#pragma once

#include "shim/call/call.h"

void held_start(void);

static inline bool held_concerns(enum action action)
{
    return (action >= ACTION_CREATE_BUFFER && action <= ACTION_FREE) || action == ACTION_DESTROY_CONTEXT;
}

/* With the entry in the call's record, of which the call stack begins at `site`. Before the entry is written. */
void held_call_begins(struct call *call, const uint8_t *site);

/* With the exit in the call's record. After the exit is written. */
void held_call_ends(struct call *call);

/* Writes a RECORD_HELD for each. `scratch` has MAX_RECORD_SIZE bytes. */
void held_restate(uint8_t *scratch);
