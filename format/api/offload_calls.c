#include "format/api/rows.h"

const struct call_table offload_calls;
