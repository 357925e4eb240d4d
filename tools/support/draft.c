#include "tools/support/draft.h"

#include <stdlib.h>

#include "tools/support/fail.h"

FILE *draft_begin(struct draft *draft)
{
    *draft = (struct draft){0};
    draft->stream = open_memstream(&draft->text, &draft->size);
    if (!draft->stream)
        die("out of memory");
    return draft->stream;
}

struct bytes draft_bytes(struct draft *draft)
{
    if (fflush(draft->stream) != 0 || ferror(draft->stream))
        die("out of memory");
    return (struct bytes){(const uint8_t *)draft->text, draft->size};
}

void draft_end(struct draft *draft)
{
    fclose(draft->stream);
    free(draft->text);
    *draft = (struct draft){0};
}
