#include "tools/cmd/command.h"

#include <ctype.h>
#include <errno.h>
#include <unistd.h>

#include "tools/cmd/help.h"
#include "tools/cmd/suggest.h"
#include "tools/support/text.h"

static const struct command *const commands[] = {
    &command_builds, &command_libs,   &command_memory,   &command_log,    &command_extract, &command_replay,
    &command_diff,   &command_doctor, &command_timeline, &command_bundle, &command_explain, NULL,
};

const struct command *const *command_list(void)
{
    return commands;
}

static const struct command *find_command(const char *name)
{
    for (const struct command *const *command = commands; *command; command++)
        if (strcmp((*command)->name, name) == 0)
            return *command;
    return NULL;
}

static _Noreturn void reject(const struct command *command, const char *problem, const char *word)
{
    const char *name = command->name ? command->name : "";
    die("%s%s%s (see cltrace-report %s%s--help)", problem, *word ? " " : "", word, name, *name ? " " : "");
}

/* `word` is --name, --name=value, -x or -xvalue. */
static const struct command_option *find_option(const struct command *command, const char *word, const char **value)
{
    size_t length = strcspn(word, "=");
    for (const struct command_option *option = command->options; option && option->name; option++) {
        if (word[1] == option->letter) {
            *value = word[2] ? word + 2 : NULL;
            return option;
        }
        if (word[1] == '-' && length == strlen(option->name) + 2 && starts_with(word + 2, option->name)) {
            *value = word[length] ? word + length + 1 : NULL;
            return option;
        }
    }
    const struct command_option *meant = suggest_option(command, word);
    if (meant)
        die("unknown option %s; did you mean --%s?", word, meant->name);
    if (!command->name && find_command(word + strspn(word, "-")))
        die("unknown option %s; did you mean the command %s?", word, word + strspn(word, "-"));
    reject(command, "unknown option", word);
}

/* Returns how many words it took. */
static int take_option(struct invocation *invocation, char **words)
{
    const char *value;
    const struct command_option *option = find_option(invocation->command, words[0], &value);
    bool takes_next = option->value && !value;
    if (takes_next && !words[1])
        reject(invocation->command, "a value must follow", words[0]);
    if (!option->value && value)
        reject(invocation->command, "no value is allowed in", words[0]);
    *array_push(&invocation->options) = (struct given_option){option, takes_next ? words[1] : value ? value : ""};
    return 1 + takes_next;
}

/* Without this, a mistyped command would be reported as a missing trace. */
static void reject_mistyped_command(const char *word)
{
    if (access(word, F_OK) == 0)
        return;
    const struct command *command = suggest_command(word);
    const struct command_option *option = suggest_option(&command_verdict, word);
    if (find_command(word))
        die("the command %s must come first, before any option", word);
    if (command || option)
        die("%s is neither a command nor a file; did you mean %s%s?", word, command ? "" : "--",
            command ? command->name : option->name);
}

static void give_help(const char *name)
{
    const struct command *command = name ? find_command(name) : &command_verdict,
                         *meant = command ? NULL : suggest_command(name);
    if (meant)
        die("there is no command %s; did you mean %s?", name, meant->name);
    if (!command)
        reject(&command_verdict, "there is no command", name);
    help_print(command, commands);
}

/* False if the command line only asked for a text, which has been printed. */
static bool parse(struct invocation *invocation, char **words)
{
    bool options_ended = false;
    while (*words) {
        if (options_ended || (*words)[0] != '-' || !(*words)[1]) {
            if (!invocation->command->name && !options_ended && invocation->traces.count == 0)
                reject_mistyped_command(*words);
            *array_push(&invocation->traces) = *words++;
        } else if (strcmp(*words, "--") == 0) {
            options_ended = true;
            words++;
        } else if (strcmp(*words, "--help") == 0 || strcmp(*words, "-h") == 0) {
            help_print(invocation->command, commands);
            return false;
        } else if (strcmp(*words, "--version") == 0) {
            version_print("cltrace-report");
            return false;
        } else {
            words += take_option(invocation, words);
        }
    }
    if (invocation->command->takes_no_trace && !invocation->command->takes_words && invocation->traces.count)
        reject(invocation->command, "this command reads no trace, but was given", invocation->traces.items[0]);
    if (!invocation->command->takes_no_trace && invocation->traces.count == 0)
        reject(invocation->command, "no trace was given", "");
    return true;
}

enum exit_status command_main(int count, char **words)
{
    const struct command *named = count > 1 ? find_command(words[1]) : NULL;
    struct invocation invocation = {.command = named ? named : &command_verdict};
    if (count > 1 && strcmp(words[1], "help") == 0 && access("help", F_OK) != 0) {
        give_help(words[2]);
        return EXIT_CLEAN;
    }

    enum exit_status status = EXIT_CLEAN;
    if (parse(&invocation, words + (count > 0) + (named != NULL)))
        status = invocation.command->run(&invocation);
    array_free(&invocation.options);
    array_free(&invocation.traces);
    return status;
}

const char *option_value(const struct invocation *invocation, const char *name)
{
    const char *value = NULL;
    array_each (given, &invocation->options)
        if (strcmp(given->option->name, name) == 0)
            value = given->value;
    return value;
}

bool option_given(const struct invocation *invocation, const char *name)
{
    return option_value(invocation, name) != NULL;
}

uint64_t option_number(const struct invocation *invocation, const char *name, uint64_t otherwise)
{
    const char *value = option_value(invocation, name);
    if (!value)
        return otherwise;
    char *end;
    errno = 0;
    uint64_t number = strtoull(value, &end, starts_with(value, "0x") ? 16 : 10);
    if (!isdigit((unsigned char)value[0]) || *end || errno)
        die("--%s needs a whole number, not \"%s\"", name, value);
    return number;
}

unsigned option_timeout(const struct invocation *invocation)
{
    enum {
        DEFAULT_TIMEOUT = 60,
        LONGEST_TIMEOUT = 24 * 60 * 60
    };
    uint64_t timeout = option_number(invocation, "timeout", DEFAULT_TIMEOUT);
    if (timeout == 0 || timeout > LONGEST_TIMEOUT)
        die("--timeout needs a number of seconds from 1 to %d", LONGEST_TIMEOUT);
    return (unsigned)timeout;
}

const struct model *command_read_traces(const struct invocation *invocation, const struct model_observer *observer)
{
    static struct model model;
    model_read(&model, invocation->traces.items, invocation->traces.count, observer);
    return &model;
}
