/* Where in the program a call came from. */
#pragma once

#include "format/trace/record.h"

/* Adds FIELD_FRAMES, the return addresses from `caller` outwards as 64-bit words, and the FIELD_SCRIPT_* of each frame.
 */
void site_record(struct record_writer *record, const void *caller);
