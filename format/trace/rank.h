/* Which variable holds a process's rank, for the name of its trace and for the verdict alike. */
#pragma once

#include "base/array.h"
#include "base/bytes.h"

/*
 * The rank in decimal, or NULL. Launchers nest (torchrun inside mpirun inside srun), and each leaves its own variable,
 * so the innermost comes first. RANK alone is too plain a name to be trusted over the others.
 */
static inline const char *rank_find(const char *(*variable)(const void *context, const char *name), const void *context)
{
    static const char *const names[] = {"RANK",     "OMPI_COMM_WORLD_RANK", "PMIX_RANK",
                                        "PMI_RANK", "SLURM_PROCID",         "RANK"};
    for (size_t index = variable(context, "LOCAL_RANK") ? 0 : 1; index < COUNT_OF(names); index++) {
        const char *value = variable(context, names[index]);
        if (value && *value && strlen(value) < 10 && !value[strspn(value, "0123456789")])
            return value;
    }
    return NULL;
}

static inline const char *rank_own_variable(const void *unused, const char *name)
{
    (void)unused;
    return getenv(name);
}

/* For %r in a trace's name: "0" outside a job. */
static inline const char *rank_of_self(void)
{
    return rank_find(rank_own_variable, NULL) ?: "0";
}
