/* Makes an agent run the script in ON_LOAD as it is loaded. */
#include <stdlib.h>
#include <string.h>

#include "agent.h"

__attribute__((constructor)) static void run_on_load(void)
{
    static char script[4096];
    char *words[64] = {0};
    const char *wanted = getenv("ON_LOAD");
    strncpy(script, wanted ? wanted : "", sizeof script - 1);
    size_t count = 0;
    for (char *word = strtok(script, " "); word && count < 63; word = strtok(NULL, " "))
        words[count++] = word;
    run_script(words);
}
