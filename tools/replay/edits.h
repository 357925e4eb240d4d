/* A maintainer's source and options, put in place of the recorded ones. */
#pragma once

#include "tools/replay/selection.h"

/*
 * Changes the model's builds, and keeps only the steps that a change reaches. Either string may be NULL. Stops the
 * program if the file cannot be read, or it is not clear which build it is for.
 */
void edits_apply(struct steps *steps, const char *source_path, const char *options);
