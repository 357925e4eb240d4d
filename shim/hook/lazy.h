/* Imports that the loader has not bound yet. Left alone, their first call would go unseen. */
#pragma once

#include "shim/hook/objects.h"

/* What to put in a slot that holds `unbound`, the way into the loader's resolver. Needs the list locked. */
void *lazy_replacement(const struct object *object, uint32_t symbol, void **slot, void *unbound);
