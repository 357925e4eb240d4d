/* Timing several ways of making one call in turn, so that a change in the machine's speed touches all alike. */
#pragma once

#include <stddef.h>

#define MOST_WAYS 4

/* Makes a batch of calls in one of the ways, and gives the nanoseconds that each took. */
typedef double timed_batch(size_t way, size_t thread);

double now_ns(void);

/* Prints, for each way, the median over the rounds and threads, and its median difference from the first way. */
void print_medians(timed_batch *batch, size_t ways, size_t threads, size_t rounds);
