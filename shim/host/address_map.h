/* Recording the host's mappings, so that a reader can tell which pointers are plain host memory. */
#pragma once

#include "base/bytes.h"

void address_map_start(void);

/* Records each mapping that an aligned word of `data` points into, unless the trace has it already. */
void address_map_note_words(struct bytes data);

/* Records every readable mapping. Only the first few calls in a process do anything. */
void address_map_record_all(void);
