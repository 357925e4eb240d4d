/* What only the traces of several processes together can show. */
#pragma once

#include "tools/model/model.h"
#include "tools/rules/finding.h"

/* Before the findings are settled: a process that was killed in a call, after another had failed, is no second cause.
 */
void job_excuse_the_killed(struct findings *findings);

/* After they are settled: adds to the first errors and warnings what their processes have that the others lack. */
void job_contrast(const struct model *model, struct findings *findings);
