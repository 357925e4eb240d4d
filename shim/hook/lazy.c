/*
 * Invariant: a lazy import is bound when the loader would have bound it, at its first call, unless nothing that is
 * loaded later could change the answer. Where the shim is unsure, the loader gets the slot and the call back.
 */
#include "shim/hook/lazy.h"

#include <errno.h>

#include "shim/hook/entry.h"
#include "shim/hook/hook.h"
#include "shim/hook/rebind.h"
#include "shim/hook/scope.h"
#include "shim/hook/start.h"

struct import {
    void **slot;
    void *unbound;
    uint64_t owner;
    struct symbol_query query;
};

/* Indexed like the stubs. An import keeps its stub until its object has gone: another thread may be inside it. */
static struct import imports[LAZY_STUB_COUNT];
static size_t import_count;

static struct import *place_for(void **slot)
{
    for (size_t index = 0; index < import_count; index++)
        if (imports[index].slot == slot)
            return &imports[index];
    if (import_count < LAZY_STUB_COUNT)
        return &imports[import_count++];
    for (size_t index = 0; index < import_count; index++)
        if (!object_with_identity(&objects, imports[index].owner))
            return &imports[index];
    return NULL;
}

void *lazy_replacement(const struct object *object, uint32_t symbol, void **slot, void *unbound)
{
    struct symbol_query query = dynamic_import(&object->dynamic, symbol);
    void *real = object->deep ? NULL : scope_find_permanent(objects.items, &query);
    if (real)
        return replacement_for(query.name, real);

    struct import *import = place_for(slot);
    if (!import)
        return unbound;
    *import = (struct import){slot, unbound, object->identity, query};
    return (void *)lazy_stubs[import - imports];
}

struct binding {
    uint32_t index;
    void *real, *target;
};

static void bind_import(void *context)
{
    struct binding *binding = context;
    const struct import *import = &imports[binding->index];
    struct object *object = object_at(import->slot);
    if (!object)
        return;
    if (binding->real)
        binding->target = replacement_for(import->query.name, binding->real);
    else
        object->unbound = objects_generation(); /* to wrap what the loader chooses, at the next chance */
    replace_slot(object, import->slot, (void *)lazy_stubs[binding->index], binding->target);
}

void *lazy_resolve(uint32_t index)
{
    struct binding binding = {.index = index, .target = imports[index].unbound};
    if (!hooks_may_act())
        return binding.target;

    int saved_errno = errno;
    hook_settle();
    binding.real = scope_find(imports[index].slot, &imports[index].query);
    with_objects(bind_import, &binding);
    if (!binding.real)
        client_symbol_missing(imports[index].query.name, imports[index].slot, NULL);
    errno = saved_errno;
    return binding.target;
}
