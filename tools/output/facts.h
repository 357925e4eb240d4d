/* What a maintainer asks about a process besides the verdict, for any format to lay out. */
#pragma once

#include <stdio.h>

#include "tools/model/process.h"

/* `value` is not yet escaped, and is only valid meanwhile. */
typedef void fact_printer(void *context, const char *label, const char *value);

/* Leaves out the host's name and the command's arguments. */
void facts_each(const struct process *process, fact_printer *print, void *context);

/* The recorded variables, in order of name. */
void facts_each_variable(const struct process *process, fact_printer *print, void *context);

/* A line of plain text for each kind of failed call, each call that never returned, and each complaint of the driver.
 */
void facts_print_failed_calls(FILE *out, const struct process *process);
