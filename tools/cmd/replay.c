/* cltrace-report replay: a trace's builds and launches, repeated on this machine. */
#include <limits.h>

#include "tools/cmd/command.h"
#include "tools/emit/choice.h"
#include "tools/emit/emit.h"
#include "tools/replay/judge.h"
#include "tools/replay/print.h"
#include "tools/support/budget.h"

static struct replay_settings read_settings(const struct invocation *invocation)
{
    unsigned timeout = option_timeout(invocation);
    uint64_t device = option_number(invocation, "device", 0);
    if (device > INT_MAX)
        die("--device needs a number from 0 to %d", INT_MAX);
    return (struct replay_settings){.timeout = timeout,
                                    .device = option_given(invocation, "device") ? (int)device : -1};
}

static enum exit_status run(const struct invocation *invocation)
{
    struct replay_settings settings = read_settings(invocation);
    struct creations creations = {0};
    settings.creations = &creations;
    struct model_observer observer = creations_observer(&creations);
    const struct model *model = command_read_traces(invocation, &observer);
    /* Replay takes as much memory as the program did. */
    budget_end();
    if (option_given(invocation, "emit")) {
        struct step step = emit_choice(model, &settings);
        emit_step(model, &step, option_value(invocation, "emit"));
        creations_free(&creations);
        return EXIT_CLEAN;
    }
    warn("replay compiles and runs code from the trace, with your rights: use it only on a trace that you trust");

    struct replay replay;
    struct findings findings = {0};
    replay_run(model, &settings, &replay);
    replay_judge(model, &replay, &findings);
    if (option_given(invocation, "json"))
        json_print(stdout, replay_json(model, &replay, &findings));
    else
        replay_print(stdout, model, &replay, &findings);

    const char *obstacle = replay_obstacle(&replay);
    if (obstacle) {
        fflush(stdout);
        warn("nothing could be replayed: %s", obstacle);
    }
    enum exit_status status = obstacle ? EXIT_UNUSABLE : verdict_exit_status(&findings);
    findings_free(&findings);
    replay_free(&replay);
    creations_free(&creations);
    return status;
}

const struct command command_replay = {
    .name = "replay",
    .operands = "[--json] [--timeout S] [--device N] TRACE...",
    .summary = "rebuild and rerun on this machine's device",
    .description = "Repeats every build on this machine, and sets its result beside the recorded one. Launches each\n"
                   "kernel once, with its recorded geometry and scalars, on fresh buffers of zeros.\n"
                   "This runs code from the trace: use it only on a trace that you trust.\n",
    .options =
        (const struct command_option[]){
            JSON_OPTION,
            {.name = "timeout", .value = "S", .help = "give each build and launch S seconds (default: 60)"},
            {.name = "device", .value = "N", .help = "use device N, from 0 (default: the one most like the recorded)"},
            {.name = "emit", .value = "DIR", .help = "run nothing: write one build or launch as a C program"},
            {0},
        },
    .examples = "  cltrace-report replay app.cltrace\n"
                "  cltrace-report replay --device 1 --timeout 10 app.cltrace\n"
                "  cltrace-report replay --emit bug app.cltrace && make -C bug run\n",
    .run = run,
};
