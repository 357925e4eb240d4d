/* Whether this machine has a GPU that an API is meant for, whatever the state of its drivers. */
#pragma once

#include "format/api/api.h"

/* For CUDA and HIP. */
bool hardware_is_present(enum api api);

/* Whether NVIDIA's kernel driver is there to be used, so that a missing libcuda is a fault and not a choice. */
bool hardware_has_nvidia_node(void);
