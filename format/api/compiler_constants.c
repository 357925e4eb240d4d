#include "format/api/constants.h"

const struct constant_group nvrtc_statuses, nvjitlink_statuses, hiprtc_statuses;
