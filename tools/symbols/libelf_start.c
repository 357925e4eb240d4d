#include "tools/symbols/libelf_start.h"

#include <libelf.h>
#include <search.h>
#include <stddef.h>

void libelf_start(void)
{
    elf_version(EV_CURRENT);
}

/*
 * The static libelf of elfutils 0.192 (Debian 13) calls these but does not contain them. Its tree is a <search.h>
 * root followed by a lock, which the tools do not need: no two threads share an ELF file.
 */
typedef int compare_keys(const void *, const void *);
__attribute__((weak)) void eu_search_tree_init(void **root);
__attribute__((weak)) void eu_search_tree_fini(void **root, void (*free_key)(void *));
__attribute__((weak)) void *eu_tsearch(const void *key, void **root, compare_keys *compare);
__attribute__((weak)) void *eu_tdelete(const void *key, void **root, compare_keys *compare);

void eu_search_tree_init(void **root)
{
    *root = NULL;
}

void eu_search_tree_fini(void **root, void (*free_key)(void *))
{
    tdestroy(*root, free_key);
}

void *eu_tsearch(const void *key, void **root, compare_keys *compare)
{
    return tsearch(key, root, compare);
}

void *eu_tdelete(const void *key, void **root, compare_keys *compare)
{
    return tdelete(key, root, compare);
}
