#include "format/api/constants.h"
#include "format/api/rows.h"

const struct call_table compiler_calls;
