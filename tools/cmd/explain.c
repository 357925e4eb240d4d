/* cltrace-report explain ID: a finding's section of docs/findings.md, which is built into the program. */
#include <stdio.h>

#include "tools/cmd/command.h"
#include "tools/rules/finding.h"
#include "tools/rules/phrase.h"
#include "tools/support/embed.h"
#include "tools/support/text.h"

#define MOST_TYPOS 3

EMBED(findings_page, "docs/findings.md");

static const char *const ids[] = {
#define X(symbol, id) id,
    CAUSES(X)
#undef X
};

/* From its heading to the next of the same or a higher level, without the blank lines at its end. */
static struct bytes section_of(const char *id)
{
    const char *start = strstr(findings_page, phrase("\n### `%s`\n", id));
    if (!start)
        die("this build has no text for %s", id);
    const char *end = ++start;
    while (*end && !starts_with(end, "\n### ") && !starts_with(end, "\n## "))
        end++;
    while (end[-1] == '\n')
        end--;
    return (struct bytes){(const uint8_t *)start, (size_t)(end - start)};
}

/* Takes "error[build-error]:" too, as it is copied from a verdict. */
static const char *known_id(const char *word)
{
    const char *bracket = strchr(word, '[');
    const char *asked = bracket ? phrase("%.*s", (int)strcspn(bracket + 1, "]"), bracket + 1) : word;
    for (size_t index = 0; index < COUNT_OF(ids); index++)
        if (strcmp(ids[index], asked) == 0)
            return ids[index];
    for (size_t limit = 1; limit <= MOST_TYPOS; limit++)
        for (size_t index = 0; index < COUNT_OF(ids); index++)
            if (edit_distance(asked, ids[index], limit) <= limit)
                die("no finding has the id %s; did you mean %s?", asked, ids[index]);
    die("no finding has the id %s; `cltrace-report explain` lists them", asked);
}

static enum exit_status run(const struct invocation *invocation)
{
    for (size_t index = 0; invocation->traces.count == 0 && index < COUNT_OF(ids); index++)
        puts(ids[index]);
    array_each (word, &invocation->traces)
        known_id(*word);
    array_each (word, &invocation->traces) {
        struct bytes section = section_of(known_id(*word));
        printf("%s%.*s\n", word == invocation->traces.items ? "" : "\n", (int)section.size, section.data);
    }
    return EXIT_CLEAN;
}

const struct command command_explain = {
    .name = "explain",
    .operands = "[ID]...",
    .summary = "what a finding means, and how to fix it",
    .description = "Prints the manual's section on each finding's id. With no id, lists them all.\n",
    .examples = "  cltrace-report explain driver-companion-missing\n",
    .takes_no_trace = true,
    .takes_words = true,
    .run = run,
};
