/* The path of every traced call: inputs go down before it, results after. */
#pragma once

#include "shim/call/call.h"

void dispatch_start(void);

/*
 * Records a finished call as if it had returned `status`: for news of earlier work that arrives in an answer or in a
 * callback. `after`, if not NULL, stands in for the call's handler. The thread must be busy, with no record half made.
 */
void dispatch_record_outcome(struct call call, int32_t status, void (*after)(struct call *));

/* The innermost recorded call that this thread is in; NULL if none, or in the shim's own code. */
const struct call_info *dispatch_current_call(void);

/* Makes a call and records it as its row says. The arguments are those of call_dispatch(). */
uintptr_t dispatch_call(struct binding *binding, const uintptr_t *registers, const uintptr_t *stack,
                        const void *caller);

/* Records the exit of an outermost routine call whose entry was written elsewhere. The thread must be busy. */
void dispatch_record_exit(struct binding *binding, const uintptr_t *registers, const uintptr_t *stack,
                          const void *caller, int32_t status);

/* Records a call that is recorded only when it fails, after it has returned this status. */
void dispatch_record_failed_query(struct binding *binding, const uintptr_t *registers, const uintptr_t *stack,
                                  const void *caller, int32_t status);
