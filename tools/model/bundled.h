/* What a trace says of the bundle that it was made for. */
#pragma once

#include "base/array.h"
#include "base/bytes.h"
#include "format/trace/bundled.h"

struct bundled {
    uint64_t flags;               /* 0 for a trace as it was recorded */
    ARRAY(struct bytes) findings; /* the fields of each */
};
