/*
 * A program that does not check a status goes on to use a handle that it never got. Other calls of the same kind may
 * have succeeded in between, so the failure would pass for a probe, and the use for a failure with no cause.
 */
#pragma once

#include "tools/rules/inquiry.h"

/* The incident whose finding says why a handle that `use` was given had not been made, or NULL. */
struct incident *missing_handle_origin(const struct inquiry *inquiry, const struct incident *use);
