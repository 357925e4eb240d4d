/* A line on stderr that tells how far a long read has come. Only a person at a terminal sees it. */
#pragma once

#include <stdint.h>

/* A job of `steps` chunks. A large one shows at once, and any other only if it turns out slow. */
void progress_begin(uint64_t steps);
void progress_step(void);

/* Takes the line away, so that something else can be written. The next step may bring it back. */
void progress_erase(void);
void progress_end(void);
