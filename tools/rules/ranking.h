/* The launches that may be behind a fault, in the order of the evidence against them. */
#pragma once

#include "tools/model/process.h"

enum {
    TELLING_SCORE = 4 /* from here on, the evidence is about this launch and not merely about its being new */
};

struct suspect {
    const struct candidate *candidate;
    unsigned score;
    char *reasons;
};

struct ranking {
    ARRAY(struct suspect) suspects;
};

/* The likeliest first. Release with ranking_free(). */
struct ranking ranking_of(const struct process *process, const struct in_flight *in_flight);
void ranking_free(struct ranking *ranking);
