/* Writing RECORD_BUNDLED: what was left out of a stream, and the findings that could not be made without it. */
#pragma once

#include "tools/bundle/rewrite.h"
#include "tools/bundle/writer.h"

void carry_write(struct writer *writer, const struct event *place, const struct survey *survey,
                 const struct plan *plan);

/* Takes names and quoted source out of the findings' own text. */
void carry_censor(const struct censor *censor, struct findings *findings);

/* Whether both have the same causes and severities, in the same order. */
bool carry_have_same_causes(const struct findings *left, const struct findings *right);

/* Whether the findings of a copy say all that `wanted` says. */
bool carry_is_needless(const struct findings *wanted, const struct findings *of_copy);
