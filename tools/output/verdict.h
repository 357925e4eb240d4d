/* The verdict, as text and as JSON. */
#pragma once

#include "tools/model/model.h"
#include "tools/output/json.h"
#include "tools/rules/finding.h"
#include "tools/support/fail.h"

/* The findings alone, in the manner of a compiler's diagnostics, each followed by an empty line. */
void findings_print(FILE *out, const struct findings *findings);

/* The findings, then what was traced, how it ended, and what the trace lacks. */
void verdict_print(FILE *out, const struct model *model, const struct findings *findings);

/* An object with "schema", "complete", "counts", "processes" and "findings". The caller may add keys, and releases it.
 */
json_t *verdict_json(const struct model *model, const struct findings *findings);

enum exit_status verdict_exit_status(const struct findings *findings);
