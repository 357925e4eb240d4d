/* The CLTRACE_* variables, read once at start-up, before the program can change its environment or folder. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct settings {
    char output[PATH_MAX]; /* empty if not set */
    char folder[PATH_MAX]; /* where the program started */
    uint64_t max_size;
    bool keep_only_failed;
    bool quiet;
    bool blame;
    bool capture;
    uint64_t capture_first, capture_last; /* of each kernel's launches, counted from 1 */
    uint64_t capture_size;
    char capture_glob[4096];
};

extern struct settings settings;

void settings_read(void);

/* Says which values were not understood. Held back until a trace is opened, so that unrelated processes stay silent. */
void settings_complain(void);
