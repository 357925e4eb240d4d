/* The source or PTX behind a device binary, from which it can be made again for another device. */
#pragma once

#include "tools/model/model.h"

/* The build that made the binary which `build` loads, if the traces hold it and replay can repeat it; else NULL. */
const struct build *origin_of(const struct model *model, const struct process *process, const struct build *build);

/* The PTX that was a build's only input, or NULL. */
const struct blob *origin_ptx(const struct build *origin);
