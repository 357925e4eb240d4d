/*
 * The hooks' only lock is the loader's own lock on its list of objects, which dl_iterate_phdr() holds around its
 * callback. It keeps every listed object mapped, and is free while constructors run. The loader takes it inside its
 * main lock, so no other loader call may be made while it is held.
 */
#pragma once

#include <stdbool.h>

/* Runs `work` with the lock held. May nest. */
void with_list_locked(void (*work)(void *context), void *context);

/* How many with_list_locked() calls this thread is inside. */
unsigned list_lock_depth(void);

/* From now on a fork waits until no other thread is in with_list_locked(): glibc does not free the lock in a child. */
void list_lock_guard_forks(void);
