/* What --help and --version print. */
#pragma once

#include "tools/cmd/command.h"

/* The verdict's page is also the program's, so it lists `commands`, which ends with NULL. */
void help_print(const struct command *command, const struct command *const *commands);

void version_print(const char *tool);
