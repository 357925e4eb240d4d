/* Loading a driver or compiler at run time, so that the tools start on a machine that has none. */
#pragma once

#include "tools/replay/step.h"

struct driver_symbol {
    const char *name; /* NULL if the API has no such call */
    size_t offset;    /* of its pointer in the table */
    bool optional;
};

/*
 * Loads the first of `libraries` (which ends with NULL) that can be loaded, and fills `table` from it. A trace never
 * chooses a path: at most it moves to the front the name that `recorded`, which may be NULL, had.
 */
bool driver_load(const char *const *libraries, const struct library *recorded, const struct driver_symbol *symbols,
                 size_t count, void *table, struct step_reply *reply);
