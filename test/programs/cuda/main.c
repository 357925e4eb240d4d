/* Runs one CUDA scenario. Exits 0 if it reached its end, 1 at a failure that it cannot pass, 2 on bad usage. */
#include "base/array.h"
#include "scenario.h"

#include <stdio.h>

static const struct {
    const char *name, *usage;
    int least_words;
    scenario *run;
} scenarios[] = {
    {"module", "IMAGE [FALLBACK...]", 1, load_data},
    {"module-file", "IMAGE", 1, load_file},
    {"module-log", "IMAGE", 1, load_with_log},
    {"library", "IMAGE", 1, load_library},
    {"unused-library", "UNUSED IMAGE", 2, load_unused_library},
    {"search-modules", "IMAGE...", 1, search_modules},
    {"global", "NAME IMAGE [OTHER...]", 2, require_global},
    {"optional-global", "NAME IMAGE", 2, probe_global},
    {"listen", "NAME IMAGE", 2, listen_to_driver},
    {"launches", "IMAGE", 1, launch_every_way},
    {"host-memory", "IMAGE", 1, launch_on_host_memory},
    {"shared-memory", "managed|pinned|registered IMAGE", 2, launch_on_shared_memory},
    {"unused-addresses", "IMAGE", 1, launch_with_unused_addresses},
    {"context-probe", "IMAGE", 1, probe_context},
    {"killed", "IMAGE", 1, die_between_calls},
    {"nulls", "IMAGE", 1, pass_nulls},
    {"protected", "IMAGE", 1, pass_protected_global},
    {"cut-short", "module|library IMAGE", 2, load_cut_short},
    {"device", "", 0, describe_device},
    {"contract", "IMAGE", 1, show_contract},
};

int main(int count, char **words)
{
    /* Some scenarios crash, and what they printed first must survive. */
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (size_t index = 0; index < COUNT_OF(scenarios); index++) {
        if (count >= 2 + scenarios[index].least_words && strcmp(words[1], scenarios[index].name) == 0) {
            scenarios[index].run(words + 2);
            return 0;
        }
    }
    for (size_t index = 0; index < COUNT_OF(scenarios); index++)
        fprintf(stderr, "usage: %s %s %s\n", words[0], scenarios[index].name, scenarios[index].usage);
    return 2;
}
