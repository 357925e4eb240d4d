/* Pointing each object's imports of wanted functions at their wrappers. */
#pragma once

#include "shim/hook/objects.h"

/* Rebinds every new object. Only for a thread that is running constructors, when no other can be loading. */
void rebind_all(bool deep);

/* The same for any thread. May wait for another thread's load, so only for use inside a call that would wait anyway. */
void rebind_finished_loads(bool deep);

/* The rest need the list locked. */

/* What stands in for `real`: itself, unless it is where another object than the shim defines the function `name`. */
void *replacement_for(const char *name, void *real);

/* Does nothing to a slot that cannot be made writable, or that no longer holds `expected`. */
void replace_slot(const struct object *object, void **slot, void *expected, void *value);
