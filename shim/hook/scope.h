/* Finding a function as the loader would on behalf of another object, which it offers no call for. */
#pragma once

#include "shim/hook/objects.h"

/* The definition among the objects that the program started with, from `first` on, or NULL. Needs the list locked. */
void *scope_find_permanent(const struct object *first, const struct symbol_query *query);

/*
 * What the object at `user` would be bound to now, kept loaded for as long as that object is. NULL where only the
 * loader can tell. Needs the list unlocked. Leaves dlerror() alone.
 */
void *scope_find(const void *user, const struct symbol_query *query);

/* Lets go of what was kept loaded for objects that have gone. */
void scope_release_unused(void);
