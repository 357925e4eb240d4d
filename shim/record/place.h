/* Choosing the trace's name. */
#pragma once

#include <limits.h>

/* Creates a new file where the settings say, and gives its descriptor and absolute path; -1 with errno on failure. */
int place_create(char path[PATH_MAX]);
