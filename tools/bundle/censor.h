/* What --redact and --no-source do to the bytes of a field. */
#pragma once

#include "tools/bundle/quotes.h"
#include "tools/bundle/survey.h"

struct censor {
    const struct names *names;   /* NULL unless redacting */
    const struct quotes *quotes; /* NULL unless leaving out source */
};

static inline bool censor_is_active(const struct censor *censor)
{
    return censor->names || censor->quotes;
}

/* Whether bytes with these `enum content` bits may need a change. */
bool censor_concerns(const struct censor *censor, unsigned content);

/* Adds what may be shown of the bytes to `out`. Whether code and memory are shown at all is not decided here. */
void censor_apply(const struct censor *censor, const struct survey *survey, unsigned content, struct bytes bytes,
                  struct text *out);
