/* The rules: a model in, findings out, no I/O. */
#pragma once

#include "tools/model/model.h"
#include "tools/rules/finding.h"

/* Adds what every rule finds in every process, and settles the list. */
void rules_run(const struct model *model, struct findings *findings);
