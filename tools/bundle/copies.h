/* The traces that go into a bundle: one copy of each file, written by a plan, and the plan that makes them fit. */
#pragma once

#include "tools/bundle/rewrite.h"
#include "tools/model/model.h"

/* The traces as they were given. */
struct originals {
    const struct model *model;
    ARRAY(struct survey *) surveys; /* in the order of the model's processes */
    struct map by_process; /* the same, also by the processes of copies that have been read; the first by NULL */
};

struct copy {
    char *name;
    int descriptor;
    uint64_t size;
};

struct copies {
    ARRAY(struct copy) files;
    ARRAY(struct survey *) surveys; /* of the processes in them, in order */
    uint64_t size;
    struct tally tally;
};

/* Replaces what `copies` held. Gives up, with some larger size, at about `room`. */
void copies_write(struct copies *copies, const struct originals *originals, const struct plan *plan, uint64_t room);

/* The same, trimming the plan until they fit. Stops the program if nothing makes them. */
void copies_fit(struct copies *copies, const struct originals *originals, struct plan *plan, uint64_t room);

/* The model lives until the program ends, but cannot load a blob once the copies are replaced. */
const struct model *copies_read(const struct copies *copies, struct originals *originals);
