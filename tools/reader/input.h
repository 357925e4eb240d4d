/* From what the user names to indexed trace files. */
#pragma once

#include "tools/reader/stream.h"

/*
 * Calls `visit` for each trace that `path` names: a file, a folder, or "-". A file may be compressed or an archive,
 * such as a bundle. Stops the program on unusable input.
 */
void input_each_file(const char *path, void (*visit)(void *context, struct trace_file *file), void *context);
