#include "tools/cmd/help.h"

#include <stdio.h>

#include "tools/support/text.h"

#ifndef CLTRACE_VERSION
#define CLTRACE_VERSION "0.1.0"
#endif

static void print_option(const struct command_option *option)
{
    struct text names = {0};
    if (option->letter)
        text_add(&names, "-%c, ", option->letter);
    text_add(&names, "--%s", option->name);
    if (option->value)
        text_add(&names, " %s", option->value);
    printf("  %-22s %s\n", text_string(&names), option->help);
    text_free(&names);
}

void help_print(const struct command *command, const struct command *const *commands)
{
    if (command->name) {
        printf("Usage: cltrace-report %s %s\n\n%s", command->name, command->operands, command->description);
    } else {
        printf("Usage: cltrace-report %s\n       cltrace-report COMMAND [OPTION]... TRACE...\n\n%s\nCommands:\n",
               command->operands, command->description);
        for (; *commands; commands++)
            printf("  %-10s %s\n", (*commands)->name, (*commands)->summary);
    }

    printf("\nOptions:\n");
    for (const struct command_option *option = command->options; option && option->name; option++)
        print_option(option);
    print_option(&(struct command_option){.name = "help", .letter = 'h', .help = "print this help"});
    if (!command->name)
        print_option(&(struct command_option){.name = "version", .help = "print the version"});

    if (!command->takes_no_trace)
        printf("\nTRACE is a trace file, a bundle or other archive, a folder of those, or - for standard input.\n");
    if (command->examples)
        printf("\nExamples:\n%s", command->examples);
}

void version_print(const char *tool)
{
    printf("%s " CLTRACE_VERSION "\n", tool);
}
