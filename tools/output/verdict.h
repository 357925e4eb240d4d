/* The verdict, as text, JSON and Markdown. */
#pragma once

#include "tools/model/model.h"
#include "tools/output/json.h"
#include "tools/rules/finding.h"
#include "tools/support/fail.h"

/* The findings alone, in the manner of a compiler's diagnostics, each followed by an empty line. */
void findings_print(FILE *out, const struct findings *findings);

/* The findings, then what was traced, how it ended, and what the trace lacks. */
void verdict_print(FILE *out, const struct model *model, const struct findings *findings);

/* Parts of that, for the other formats to quote: a finding's indented lines, and all that follows the findings. */
void finding_print_evidence(FILE *out, const struct finding *finding, bool names_process);
void verdict_print_totals(FILE *out, const struct model *model, const struct findings *findings);

/* A phrase: "1 error and 2 warnings", "no problem found". */
const char *verdict_conclusion(const struct findings *findings);

/* The verdict for an issue, with long parts folded. It stays under GitHub's limit of 65,536 characters. */
void verdict_markdown(FILE *out, const struct model *model, const struct findings *findings);

/* An object with "schema", "complete", "counts", "processes" and "findings". The caller may add keys, and releases it.
 */
json_t *verdict_json(const struct model *model, const struct findings *findings);

enum exit_status verdict_exit_status(const struct findings *findings);
