#include "format/api/constants.h"

const struct constant_group hip_statuses;
