#include "shim/call/handlers.h"

#include "shim/compilers/compilers.h"

static void start(void)
{
    jit_link_start();
    driver_link_start();
}

static const struct compiler_steps *steps_of(const struct call *call)
{
    const struct call_info *info = call->binding->info;
    if (info->api == API_NVJITLINK)
        return &jit_link_steps;
    return info->api == API_CUDA || starts_with(info->name, "hiprtcLink") ? &driver_link_steps : &compile_steps;
}

static void begins(struct call *call)
{
    /* Any other of these calls is a build, at least when it fails. */
    call->wants_site = call->binding->info->action != ACTION_UNLOAD;
    steps_of(call)->before(call);
}

static void returned(struct call *call)
{
    steps_of(call)->after(call);
}

static const struct call_handler handlers[] = {
    {ACTION_CREATE_PROGRAM, .before = begins, .after = returned},
    {ACTION_ADD_INPUT, .before = begins, .after = returned},
    {ACTION_COMPILE, .before = begins, .after = returned},
    {ACTION_LINK, .before = begins, .after = returned},
    {ACTION_UNLOAD, .before = begins, .after = returned},
    {ACTION_GET_OUTPUT, .after = results_record_copied},
    {0},
};

const struct api_support compiler_support = {handlers, start};
