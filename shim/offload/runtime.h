/* Telling an offload runtime from a library that happens to use its names. */
#pragma once

#include <stdbool.h>

/*
 * Whether `real` is some other library's function with the name of an OpenACC call. Accumulators and accelerometers
 * have an acc_init too, and a wrapper would spoil its arguments. Needs the list of objects locked.
 */
bool is_namesake_of_offload_call(const char *name, const void *real);
