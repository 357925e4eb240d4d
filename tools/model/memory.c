#include <CL/cl.h>
#include <search.h>

#include "tools/model/state.h"
#include "tools/support/fail.h"
#include "tools/support/text.h"

/* No system maps the first pages, and most words that are no pointers are below this. */
#define LOWEST_POINTER 65536

const char *memory_kind_name(enum memory_kind kind)
{
    static const char *const names[] = {
        [MEMORY_UNKNOWN] = "unknown", [MEMORY_HOST] = "host",       [MEMORY_DEVICE] = "device",
        [MEMORY_MANAGED] = "managed", [MEMORY_PINNED] = "pinned",   [MEMORY_REGISTERED] = "registered",
        [MEMORY_SVM] = "svm",         [MEMORY_GLOBAL] = "global",   [MEMORY_BUFFER] = "buffer",
        [MEMORY_IMAGE] = "image",     [MEMORY_SAMPLER] = "sampler",
    };
    return names[kind];
}

/* Ranges that overlap are equal, so a tree holds disjoint ones and a search finds any that a range touches. */
static int compare_ranges(const void *left_pointer, const void *right_pointer)
{
    const struct allocation *left = left_pointer, *right = right_pointer;
    if (left->address < right->address)
        return right->address - left->address < left->size ? 0 : -1;
    return left->address == right->address || left->address - right->address < right->size ? 0 : 1;
}

static struct allocation *find_range(void *const *tree, uint64_t address, uint64_t size)
{
    void *node = tfind(&(struct allocation){.address = address, .size = size}, tree, compare_ranges);
    return node ? *(struct allocation **)node : NULL;
}

const struct allocation *memory_at(const struct process *process, uint64_t address)
{
    if (address < LOWEST_POINTER)
        return NULL;
    const struct allocation *found = find_range(&process->state->allocations, address, 1);
    return found ? found : find_range(&process->state->mappings, address, 1);
}

const struct allocation *memory_object(const struct process *process, uint64_t handle)
{
    return map_get(&process->state->objects, handle);
}

bool memory_find(const struct process *process, uint64_t address, struct allocation *found)
{
    const struct allocation *allocation = memory_object(process, address);
    allocation = allocation ? allocation : memory_at(process, address);
    if (allocation)
        *found = *allocation;
    return allocation != NULL;
}

static bool is_object(enum memory_kind kind)
{
    return kind >= MEMORY_BUFFER;
}

static void forget(struct process *process, struct allocation *allocation)
{
    struct process_state *state = process->state;
    if (is_object(allocation->kind))
        map_remove(&state->objects, allocation->address);
    else
        tdelete(allocation, allocation->kind == MEMORY_HOST ? &state->mappings : &state->allocations, compare_ranges);
    if (allocation->kind != MEMORY_HOST) {
        process->memory[allocation->kind].frees++;
        process->memory[allocation->kind].held -= allocation->parent ? 0 : allocation->size;
    }
    free(allocation);
}

/* Whatever was at the address has been freed, whether or not the trace still shows it. */
static void add(struct process *process, struct allocation made)
{
    struct process_state *state = process->state;
    struct allocation *allocation = memcpy(allocate_zeroed(sizeof made), &made, sizeof made), *earlier;
    if (is_object(made.kind)) {
        if ((earlier = map_get(&state->objects, made.address)))
            forget(process, earlier);
        map_put(&state->objects, made.address, allocation);
    } else {
        void **tree = made.kind == MEMORY_HOST ? &state->mappings : &state->allocations;
        while ((earlier = find_range(tree, made.address, made.size)))
            forget(process, earlier);
        if (!tsearch(allocation, tree, compare_ranges))
            die("out of memory");
    }
    if (made.kind == MEMORY_HOST)
        return;
    struct memory_totals *totals = &process->memory[made.kind];
    totals->allocations++;
    totals->held += made.parent ? 0 : made.size;
    totals->peak = totals->held > totals->peak ? totals->held : totals->peak;
}

static const char *intern(struct process *process, struct bytes text)
{
    uint64_t key = hash_bytes(text.data, text.size);
    char *known = map_get(&process->state->labels, key);
    if (!known)
        map_put(&process->state->labels, key, known = string_copy(text));
    return known;
}

/* A line of /proc/self/maps: "55d0c0a00000-55d0c0a21000 rw-p 00000000 00:00 0    [heap]" */
static void read_mapping(struct process *process, const char *line)
{
    char *rest;
    uint64_t start = strtoull(line, &rest, 16), end = *rest ? strtoull(rest + 1, &rest, 16) : 0;
    bool is_shared = strlen(rest) > 4 && rest[4] == 's';
    for (int column = 0; column < 4; column++) {
        rest += strspn(rest, " ");
        rest += strcspn(rest, " ");
    }
    const char *name = rest + strspn(rest, " ");
    /* A driver's own mappings are visible to its device, though no recorded call made them. */
    bool is_drivers =
        starts_with(name, "/dev/") && !starts_with(name, "/dev/shm/") && (is_shared || !starts_with(name, "/dev/zero"));
    if (end <= start || is_drivers)
        return;
    const char *label = !*name                        ? "anonymous"
                        : strcmp(name, "[heap]") == 0 ? "heap"
                        : starts_with(name, "[stack") ? "stack"
                                                      : name;
    add(process, (struct allocation){MEMORY_HOST, start, end - start, .label = intern(process, bytes_of(label))});
}

void memory_read_address_map(struct process *process, struct bytes fields)
{
    struct bytes rest = value_bytes(process, record_find(fields, FIELD_TEXT));
    for (struct bytes line; next_line(&rest, &line);) {
        char *text = string_copy(line);
        read_mapping(process, text);
        free(text);
    }
}

static uint64_t either_number(const struct call *call, enum field field)
{
    uint64_t number = record_number(call->outputs, field);
    return number ? number : record_number(call->inputs, field);
}

static enum memory_kind kind_made_by(enum action action)
{
    static const enum memory_kind kinds[ACTION_COUNT] = {
        [ACTION_ALLOCATE_DEVICE] = MEMORY_DEVICE, [ACTION_MAP_RANGE] = MEMORY_DEVICE,
        [ACTION_OPEN_IPC] = MEMORY_DEVICE,        [ACTION_ALLOCATE_MANAGED] = MEMORY_MANAGED,
        [ACTION_ALLOCATE_PINNED] = MEMORY_PINNED, [ACTION_REGISTER_HOST] = MEMORY_REGISTERED,
        [ACTION_ALLOCATE_SVM] = MEMORY_SVM,       [ACTION_GET_GLOBAL] = MEMORY_GLOBAL,
        [ACTION_CREATE_BUFFER] = MEMORY_BUFFER,   [ACTION_CREATE_SUB_BUFFER] = MEMORY_BUFFER,
        [ACTION_CREATE_IMAGE] = MEMORY_IMAGE,     [ACTION_CREATE_SAMPLER] = MEMORY_SAMPLER,
    };
    return kinds[action];
}

static void allocate(struct process *process, const struct call *call, enum memory_kind kind)
{
    struct allocation made = {
        .kind = kind,
        .address = either_number(call, is_object(kind) ? FIELD_BUFFER : FIELD_ADDRESS),
        .size = either_number(call, FIELD_SIZE),
        .flags = record_number(call->inputs, FIELD_FLAGS),
        .made_by = call->name,
        .made_in = call->number,
        .made_at = call->ended,
        .references = 1,
    };
    if (!made.size)
        made.size = either_number(call, FIELD_PITCH) * record_number(call->inputs, FIELD_HEIGHT);
    if (kind == MEMORY_PINNED || kind == MEMORY_REGISTERED)
        made.host_address = made.address;
    if (is_object(kind) && made.flags & CL_MEM_USE_HOST_PTR)
        made.host_address = record_number(call->inputs, FIELD_HOST_ADDRESS);
    if (kind == MEMORY_GLOBAL)
        made.label = intern(process, value_bytes(process, record_find(call->inputs, FIELD_NAME)));
    struct bytes region = record_find(call->inputs, FIELD_DESCRIPTION).bytes;
    if (call->action == ACTION_CREATE_SUB_BUFFER && region.size == sizeof(cl_buffer_region)) {
        made.parent = made.address;
        made.address = record_number(call->outputs, FIELD_RESULT);
        memcpy(&made.size, region.data + offsetof(cl_buffer_region, size), sizeof made.size);
    }
    const struct allocation *known =
        kind == MEMORY_GLOBAL ? find_range(&process->state->allocations, made.address, 1) : NULL;
    if (made.address && !(known && known->label == made.label))
        add(process, made);
}

/* Another thread may have been given the address again before this call's exit was recorded. */
static void release(struct process *process, const struct call *call)
{
    uint64_t size = call->action == ACTION_UNMAP_RANGE ? record_number(call->inputs, FIELD_SIZE) : 1;
    record_each (value, call->inputs) {
        struct allocation *found;
        while (value.field == FIELD_ADDRESS && (found = find_range(&process->state->allocations, value.number, size)) &&
               found->made_at < call->began)
            forget(process, found);
    }
}

static void count_reference(struct process *process, const struct call *call)
{
    struct allocation *object = map_get(&process->state->objects, record_number(call->inputs, FIELD_BUFFER));
    if (object && call->action == ACTION_RETAIN_BUFFER)
        object->references++;
    else if (object && object->made_at < call->began && --object->references == 0)
        forget(process, object);
}

void memory_call_ends(struct process *process, const struct call *call)
{
    if (kind_made_by(call->action) != MEMORY_UNKNOWN)
        allocate(process, call, kind_made_by(call->action));
    else if (call->action == ACTION_FREE || call->action == ACTION_UNMAP_RANGE)
        release(process, call);
    else if (call->action == ACTION_RETAIN_BUFFER || call->action == ACTION_RELEASE_BUFFER)
        count_reference(process, call);
}

struct allocation_list {
    ARRAY(const struct allocation *) all;
};

static void collect(const void *node, VISIT order, void *context)
{
    struct allocation_list *list = context;
    if (order == postorder || order == leaf)
        *array_push(&list->all) = *(const struct allocation *const *)node;
}

static int compare_addresses(const void *left, const void *right)
{
    uint64_t first = (*(const struct allocation *const *)left)->address;
    uint64_t second = (*(const struct allocation *const *)right)->address;
    return first < second ? -1 : first > second;
}

void memory_each(const struct process *process, void (*visit)(void *context, const struct allocation *), void *context)
{
    struct allocation_list list = {0};
    twalk_r(process->state->allocations, collect, &list);
    map_each (entry, &process->state->objects)
        *array_push(&list.all) = entry->value;
    if (list.all.count)
        qsort(list.all.items, list.all.count, sizeof(void *), compare_addresses);
    array_each (allocation, &list.all)
        visit(context, *allocation);
    array_free(&list.all);
}
