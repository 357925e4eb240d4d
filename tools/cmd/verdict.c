/* cltrace-report TRACE: the verdict. */
#include "tools/output/verdict.h"
#include "tools/cmd/command.h"
#include "tools/rules/rules.h"

static enum exit_status run(const struct invocation *invocation)
{
    if (option_given(invocation, "json") + option_given(invocation, "markdown") > 1)
        die("choose one of --json and --markdown");
    const struct model *model = command_read_traces(invocation, NULL);
    struct findings findings = {0};
    rules_run(model, &findings);

    if (option_given(invocation, "json"))
        json_print(stdout, verdict_json(model, &findings));
    else if (option_given(invocation, "markdown"))
        verdict_markdown(stdout, model, &findings);
    else
        verdict_print(stdout, model, &findings);

    enum exit_status status = verdict_exit_status(&findings);
    findings_free(&findings);
    return status;
}

const struct command command_verdict = {
    .operands = "[--json|--markdown] TRACE...",
    .description = "Says why a traced OpenCL, CUDA or HIP program failed, shows the evidence, and gives the fix.\n"
                   "Exits with 0 if it finds no error, 1 if it finds one, and 2 on bad usage or unusable input.\n",
    .options =
        (const struct command_option[]){
            JSON_OPTION,
            {.name = "markdown", .help = "print Markdown, to paste into an issue"},
            {0},
        },
    .examples = "  LD_PRELOAD=libcltrace.so python app.py     record a run\n"
                "  cltrace-report cltrace-python-*.cltrace    say what went wrong\n"
                "  cltrace-report log --help                  help on one command\n",
    .run = run,
};
