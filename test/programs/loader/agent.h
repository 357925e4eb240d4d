/*
 * An agent runs a script of loader calls and prints what came of each. It is built into programs and libraries with
 * various link options, since what the loader does depends on who calls it.
 */
#pragma once

#include <stddef.h>

#define HIDDEN __attribute__((visibility("hidden")))
#define UNUSED __attribute__((unused))

/* Runs words up to the end or a "leave", and returns the ones that remain. */
char **agent_run(char **words);
HIDDEN char **run_script(char **words);

struct command {
    const char *name;
    size_t argument_count;
    void (*run)(char **arguments);
};

/* From imports.c; ends with an unnamed one. */
HIDDEN extern const struct command import_commands[];

typedef int init_function(unsigned flags);
HIDDEN extern init_function *last_found;
