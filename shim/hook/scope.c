/*
 * An object searches the global scope, and then the dependencies of the library whose dlopen brought it in; under
 * RTLD_DEEPBIND, the other way round. The global scope begins with the objects that the program started with.
 */
#include "shim/hook/scope.h"

#include "shim/hook/next.h"
#include "shim/hook/thread.h"

typedef ARRAY(const struct object *) object_set;

/* A binding keeps its definer loaded. The loader does that for its own bindings; these handles do it for the shim's. */
struct hold {
    uint64_t user;
    void *handle;
};
static ARRAY(struct hold) holds;

struct search {
    const void *user;
    const struct symbol_query *query;
    bool asked_loader;
    const void *global; /* the loader's answer */

    bool must_ask_loader;
    void *found;
    char *to_hold; /* the definer's name, if the user does not depend on it already */
    struct hold hold;
};

static bool set_has(object_set *set, const struct object *object)
{
    array_each (member, set)
        if (*member == object)
            return true;
    return false;
}

static void set_add(object_set *set, const struct object *object)
{
    const struct object **member = object && !set_has(set, object) ? array_push(set) : NULL;
    if (member)
        *member = object;
}

static void add_needed(object_set *set, const struct object *object)
{
    for (const Elf64_Dyn *entry = object->dynamic.entries; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED)
            set_add(set, object_named(object->dynamic.strings + entry->d_un.d_val));
}

/* Breadth first, as the loader searches them. The caller frees the set. */
static object_set with_dependencies(const struct object *root)
{
    object_set set = {0};
    set_add(&set, root);
    for (size_t index = 0; index < set.count; index++)
        add_needed(&set, set.items[index]);
    return set;
}

static bool depends_on(const struct object *user, const struct object *other)
{
    object_set set = with_dependencies(user);
    bool found = set_has(&set, other);
    array_free(&set);
    return found;
}

static bool names_as_needed(const struct object *user, const struct object *other)
{
    for (const Elf64_Dyn *entry = user->dynamic.entries; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag != DT_NEEDED)
            continue;
        const char *name = file_name_of(user->dynamic.strings + entry->d_un.d_val);
        if (strcmp(name, other->loaded.soname ?: "") == 0 || strcmp(name, file_name_of(other->loaded.name)) == 0)
            return true;
    }
    return false;
}

/* A dependency is loaded right after what needs it, so the earliest object that leads here is the one opened. */
static const struct object *opened_with(const struct object *object)
{
    for (const struct object *earlier = object; earlier-- > objects.items && !earlier->permanent;)
        if (names_as_needed(earlier, object))
            object = earlier;
    return object;
}

static const struct object *local_definer(const struct object *user, const struct symbol_query *query)
{
    object_set scope = with_dependencies(opened_with(user));
    const struct object *definer = NULL;
    array_each (member, &scope)
        if (!definer && dynamic_find(&(*member)->dynamic, query))
            definer = *member;
    array_free(&scope);
    return definer;
}

static const struct object *first_definer(const struct object *from, const struct symbol_query *query)
{
    for (; from < objects.items + objects.count; from++)
        if (dynamic_find(&from->dynamic, query))
            return from;
    return NULL;
}

static void *address_in(const struct object *object, const struct symbol_query *query)
{
    return dynamic_address(&object->dynamic, dynamic_find(&object->dynamic, query));
}

void *scope_find_permanent(const struct object *first, const struct symbol_query *query)
{
    const struct object *definer = first_definer(first, query);
    return definer && definer->permanent ? address_in(definer, query) : NULL;
}

static const struct object *choose_definer(struct search *search, const struct object *user)
{
    const struct object *first = first_definer(objects.items, search->query);
    if (!first || (first->permanent && !user->deep))
        return first;
    const struct object *local = user->permanent ? NULL : local_definer(user, search->query);
    if (local && (user->deep || (local == first && !first_definer(first + 1, search->query))))
        return local;
    /* Only the loader knows what has been made global since the start. */
    search->must_ask_loader = !search->asked_loader;
    if (search->must_ask_loader)
        return NULL;
    return search->global ? object_at(search->global) : local;
}

static void search_scopes(void *context)
{
    struct search *search = context;
    const struct object *user = object_calling_from(search->user);
    const struct object *definer = user ? choose_definer(search, user) : NULL;
    if (!definer)
        return;
    if (!definer->permanent && !depends_on(user, definer)) {
        /* Two objects that hold each other would never be unloaded. */
        if (depends_on(definer, user) || !(search->to_hold = strdup(definer->loaded.name)))
            return;
        search->hold.user = user->identity;
    }
    search->found = address_in(definer, search->query);
}

/* Through the main program's handle: RTLD_DEFAULT would tie the definer to the shim, and so keep it for ever. */
static void *find_global(const char *name)
{
    void *address = NEXT(CALL_DLSYM, dlsym)(_r_debug.r_map, name);
    error_discard_own();
    return address;
}

static void remember_hold(void *context)
{
    struct hold *hold = array_push(&holds);
    if (hold)
        *hold = *(struct hold *)context;
}

void *scope_find(const void *user, const struct symbol_query *query)
{
    struct search search = {.user = user, .query = query};
    with_objects(search_scopes, &search);
    if (search.must_ask_loader) {
        error_take();
        search.global = find_global(query->name);
        search.asked_loader = true;
        with_objects(search_scopes, &search);
    }
    if (!search.to_hold)
        return search.found;

    error_take();
    search.hold.handle = NEXT(CALL_DLOPEN, dlopen)(search.to_hold, RTLD_LAZY | RTLD_NOLOAD);
    error_discard_own();
    free(search.to_hold);
    if (!search.hold.handle)
        return NULL;
    with_objects(remember_hold, &search.hold);
    return search.found;
}

static void take_unused_hold(void *handle)
{
    array_each (hold, &holds)
        if (!object_with_identity(&objects, hold->user)) {
            *(void **)handle = hold->handle;
            *hold = holds.items[--holds.count];
            return;
        }
}

void scope_release_unused(void)
{
    for (;;) {
        void *handle = NULL;
        with_objects(take_unused_hold, &handle);
        if (!handle)
            return;
        error_take();
        NEXT(CALL_DLCLOSE, dlclose)(handle);
        error_discard_own();
    }
}
