/* Putting paths together with no allocation. Each returns false, and leaves `out` empty, if it does not fit. */
#pragma once

#include "base/bytes.h"

/* `name` itself if it is absolute or `folder` is empty. */
bool path_join(const char *folder, struct bytes name, char *out, size_t size);

/* `name` as openat() would take it; a relative one stays so under AT_FDCWD. An empty one is the descriptor's file. */
bool path_at(int descriptor, struct bytes name, char *out, size_t size);
