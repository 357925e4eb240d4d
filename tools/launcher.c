/* cltrace: runs a program under the shim, gathers its processes' traces into one file, and explains a failure. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "tools/cmd/help.h"
#include "tools/launch/account.h"
#include "tools/launch/apptainer.h"
#include "tools/launch/destination.h"
#include "tools/launch/shim.h"
#include "tools/launch/stage.h"
#include "tools/launch/supervise.h"
#include "tools/launch/usage.h"
#include "tools/support/text.h"

/* Returns the program's words. */
static char **parse(char **words, const char **output)
{
    while (*words && **words == '-') {
        const char *word = *words++;
        if (strcmp(word, "--") == 0)
            break;
        if (strcmp(word, "-h") == 0 || strcmp(word, "--help") == 0) {
            help_print_launcher(&command_launcher);
            exit(EXIT_CLEAN);
        } else if (strcmp(word, "--version") == 0) {
            version_print("cltrace");
            exit(EXIT_CLEAN);
        } else if (strcmp(word, "-o") == 0 || strcmp(word, "--output") == 0) {
            *output = *words ? *words++ : "";
        } else if (starts_with(word, "-o") || starts_with(word, "--output=")) {
            *output = word[1] == 'o' ? word + 2 : strchr(word, '=') + 1;
        } else {
            die("unknown option %s (see cltrace --help)", word);
        }
        if (!**output)
            die("a file name must follow %s (see cltrace --help)", word);
    }
    if (!*words)
        die("no program was given (see cltrace --help)");
    return words;
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static void choose_place(struct launched *launched, const char *asked)
{
    const char *places[] = {asked, variable("TMPDIR") ?: "/tmp", "/tmp"};
    for (size_t index = 0; index < (asked ? 1 : COUNT_OF(places)) && !launched->parts; index++) {
        free(launched->path);
        launched->path = destination_path(places[index], launched->command);
        launched->parts = destination_make_parts(launched->path);
    }
    if (!launched->parts)
        die("cannot write a trace to %s: %s", launched->path, strerror(errno));
}

int main(int count, char **words)
{
    const char *output = variable("CLTRACE_OUTPUT");
    char **program = parse(words + (count > 0), &output), *shim = shim_find();
    static struct launched launched;
    launched.command = program[0];
    launched.is_quiet = strcmp(variable("CLTRACE_QUIET") ?: "", "1") == 0;
    launched.is_container = launched.ending.relays_signal = apptainer_starts_container(program);
    if (launched.is_container)
        apptainer_check(program);
    executable_examine(&launched.executable, program[0]);
    choose_place(&launched, output);

    /* musl's loader would refuse to start a program with the shim. */
    if (launched.is_container)
        program = apptainer_rewrite(program, shim, launched.parts);
    else if (launched.executable.kind != EXECUTABLE_MUSL)
        shim_preload(shim, launched.parts);
    free(shim);

    launched.start_error = supervise(program, &launched.ending);
    account_give(&launched);
    stage_remove();
    supervise_end_like(launched.ending.status);
}
