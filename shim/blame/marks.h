/* The marks' numbers, and the records that say how far the device has come. Safe to call from any thread. */
#pragma once

#include "shim/call/call.h"
#include "shim/record/regions.h"

void marks_reset(void);

/* Gives a launch the next number, and puts it in its entry. */
void marks_number(struct call *call);

void marks_record_completed(uint64_t mark, enum retention retention);

/* Promises that every completion is in the trace. Does nothing once a launch was missed. */
void marks_record_up_to_date(void);

/* A launch will run with no mark after it. Tells the user why, once. */
void marks_note_missed(const struct call *call, const char *reason);
