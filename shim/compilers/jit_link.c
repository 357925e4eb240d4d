/* nvJitLink. A link's error log only grows, so each call is given the part that is new. */
#include "shim/compilers/compilers.h"
#include "shim/host/peek.h"
#include "shim/record/known.h"
#include "shim/record/recorder.h"

/* For each live link, 1 more than the length of its error log that is in the trace. No other handle is asked. */
static struct known links;

static void forget(void)
{
    known_reset(&links);
}

void jit_link_start(void)
{
    recorder_on_fork(forget);
}

static void record_log(struct call *call, uintptr_t link)
{
    uintptr_t told = known_get(&links, link);
    if (!told)
        return;
    struct fetched_text log = {0};
    results_fetch_log(call, "GetErrorLog", link, &log);
    known_put(&links, link, log.characters.count + 1);
    if (call->binding->info->action == ACTION_LINK)
        results_fetch_log(call, "GetInfoLog", link, &log);
    results_put_log(call, &log, told - 1);
    array_free(&log.characters);
}

static void begins(struct call *call)
{
    switch (call->binding->info->action) {
    case ACTION_CREATE_PROGRAM:
        call->memo = (void *)peek_word(call_argument(call, FIELD_PROGRAM));
        break;
    case ACTION_ADD_INPUT:
        call->memo = link_input_record(call);
        break;
    case ACTION_UNLOAD:
        known_put(&links, peek_word(call_argument(call, FIELD_HANDLE)), 0);
        break;
    default:
        break;
    }
}

/* A refused option still makes a link, to hold the log. Other failures leave the program's variable as it was. */
static void created(struct call *call)
{
    uintptr_t link = peek_word(call_argument(call, FIELD_PROGRAM));
    if (!link || (call->failed && link == (uintptr_t)call->memo))
        return;
    known_put(&links, link, 1);
    if (call->failed)
        record_log(call, link);
}

static void returned(struct call *call)
{
    enum action action = call->binding->info->action;
    if (action == ACTION_CREATE_PROGRAM)
        created(call);
    if (action == ACTION_ADD_INPUT)
        link_input_release(call, call->memo);
    if (action == ACTION_LINK || (action == ACTION_ADD_INPUT && call->failed))
        record_log(call, call_argument(call, FIELD_PROGRAM));
}

const struct compiler_steps jit_link_steps = {begins, returned};
