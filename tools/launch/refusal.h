/* Why the dynamic loader would not start a program. That happens before the shim runs, so no trace holds it. */
#pragma once

#include "tools/launch/executable.h"
#include "tools/rules/finding.h"

/* Asks the program's loader what it would load, which starts none of the program. Adds nothing if it has no complaint.
 */
void refusal_explain(const struct executable *executable, struct findings *findings);
