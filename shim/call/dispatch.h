/* The path of every traced call: inputs go down before it, results after. */
#pragma once

#include "shim/call/call.h"
#include "shim/call/thunks.h"

void dispatch_start(void);

/*
 * Records a finished call as if it had returned `status`: for news of earlier work that arrives in an answer or in a
 * callback. `after`, if not NULL, stands in for the call's handler. The thread must be busy, with no record half made.
 */
void dispatch_record_outcome(struct call call, int32_t status, void (*after)(struct call *));

/* The innermost recorded call that this thread is in; NULL if none, or in the shim's own code. */
const struct call_info *dispatch_current_call(void);

/* Makes a call and records it as its row says. A launch's `fingerprint`, unless 0, names it among the repeats. */
uintptr_t dispatch_call(struct binding *binding, const struct arrival *arrival, uint64_t fingerprint);

/* Makes an outermost launch under CLTRACE_BLAME. Its entry is in place, not yet committed, and the thread is busy. */
uintptr_t dispatch_marked_launch(struct binding *binding, const struct arrival *arrival,
                                 const struct record_writer *entry);

/* Records the exit of an outermost routine call whose entry was written elsewhere. The thread must be busy. */
void dispatch_record_exit(struct binding *binding, const struct arrival *arrival, int32_t status);

/* Does what remains to do for a call that is recorded only when it fails, after it has returned this status. */
void dispatch_record_afterwards(struct binding *binding, const struct arrival *arrival, int32_t status);
