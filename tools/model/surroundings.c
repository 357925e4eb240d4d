#include "tools/model/state.h"
#include "tools/support/text.h"

/* Splits off the fields before the next PATH: first the record's own, and then an item's each time. */
static struct bytes next_part(struct bytes *rest, bool is_item)
{
    struct bytes part = *rest, after = *rest;
    for (struct value value; record_next_value(&after, &value); is_item = false) {
        if (value.field == FIELD_PATH && !is_item) {
            part.size -= rest->size;
            return part;
        }
        *rest = after;
    }
    *rest = (struct bytes){0};
    return part;
}

static char *text_of(const struct process *process, struct bytes fields, enum field field)
{
    return string_copy(value_bytes(process, record_find(fields, field)));
}

static void read_copy(const struct process *process, struct library_copy *copy, struct bytes fields)
{
    uint64_t place = record_number(fields, FIELD_PLACE), state = record_number(fields, FIELD_STATE);
    *copy = (struct library_copy){
        .path = text_of(process, fields, FIELD_PATH),
        .target = field_string(process, fields, FIELD_TARGET),
        .place = place < PLACE_COUNT ? (enum library_place)place : PLACE_ELSEWHERE,
        .owner = field_string(process, fields, FIELD_WANTED_BY),
        .state = state < COPY_DAMAGED ? (enum copy_state)state : COPY_DAMAGED,
        .error = (int)record_number(fields, FIELD_ERRNO),
        .flags = (unsigned)record_number(fields, FIELD_FLAGS),
        .mode = (unsigned)record_number(fields, FIELD_MODE),
        .size = record_number(fields, FIELD_SIZE),
        .newest_version = field_string(process, fields, FIELD_SYMBOL_VERSION),
    };
    if (!copy->target)
        copy->target = copy->path;
}

static void read_search(struct process *process, struct bytes own, struct bytes items)
{
    struct library_search *search = array_push(&process->surroundings.searches);
    *search = (struct library_search){
        .name = text_of(process, own, FIELD_NAME),
        .wanted_by = text_of(process, own, FIELD_WANTED_BY),
        .error = field_string(process, own, FIELD_ERROR),
        .position = process->state->position,
        .symbol = field_string(process, own, FIELD_SYMBOL),
        .version = field_string(process, own, FIELD_SYMBOL_VERSION),
    };
    record_each (value, own) {
        if (value.field == FIELD_FOLDER)
            *array_push(&search->folders) = string_copy(value.bytes);
    }
    while (items.size)
        read_copy(process, array_push(&search->copies), next_part(&items, true));
}

static void read_icd_folder(struct process *process, struct bytes own, struct bytes items)
{
    struct icd_folder *folder = array_push(&process->surroundings.icd_folders);
    folder->path = text_of(process, own, FIELD_FOLDER);
    folder->was_read = record_number(own, FIELD_VALUE);
    folder->error = (int)record_number(own, FIELD_ERRNO);
    while (items.size) {
        struct bytes item = next_part(&items, true);
        *array_push(&folder->files) = (struct icd_file){
            .path = text_of(process, item, FIELD_PATH),
            .library = field_string(process, item, FIELD_TEXT),
            .error = (int)record_number(item, FIELD_ERRNO),
        };
    }
}

static void read_nodes(struct process *process, struct bytes own, struct bytes items)
{
    struct surroundings *surroundings = &process->surroundings;
    array_each (node, &surroundings->nodes) {
        free(node->path);
        free(node->group_name);
    }
    surroundings->has_nodes = true;
    surroundings->nodes.count = surroundings->groups.count = 0;
    record_each (value, own) {
        if (value.field == FIELD_GROUP)
            *array_push(&surroundings->groups) = (uint32_t)value.number;
    }
    while (items.size) {
        struct bytes item = next_part(&items, true);
        *array_push(&surroundings->nodes) = (struct device_node){
            .path = text_of(process, item, FIELD_PATH),
            .mode = (unsigned)record_number(item, FIELD_MODE),
            .flags = (unsigned)record_number(item, FIELD_FLAGS),
            .user = (uint32_t)record_number(item, FIELD_USER),
            .group = (uint32_t)record_number(item, FIELD_GROUP),
            .group_name = field_string(process, item, FIELD_NAME),
            .error = (int)record_number(item, FIELD_ERRNO),
        };
    }
}

static void read_bus(struct process *process, struct bytes own, struct bytes items)
{
    if (process->surroundings.has_bus)
        return;
    /* A sandbox shows an empty bus, which says nothing of the machine. */
    process->surroundings.has_bus = record_number(own, FIELD_COUNT) > 0;
    while (items.size) {
        struct bytes item = next_part(&items, true);
        *array_push(&process->surroundings.gpus) = (struct bus_gpu){
            .address = text_of(process, item, FIELD_PATH),
            .vendor = (unsigned)record_number(item, FIELD_ID),
            .driver = field_string(process, item, FIELD_NAME),
        };
    }
}

static void read_settings(struct process *process, struct bytes own)
{
    struct surroundings *surroundings = &process->surroundings;
    array_each (module, &surroundings->modules)
        free(*module);
    array_each (variable, &surroundings->variables)
        free(*variable);
    surroundings->has_settings = true;
    surroundings->modules.count = surroundings->variables.count = 0;
    surroundings->address_space_limit = record_number(own, FIELD_SIZE);
    record_each (value, own) {
        if (value.field == FIELD_NAME)
            *array_push(&surroundings->modules) = string_copy(value.bytes);
        else if (value.field == FIELD_VARIABLE)
            *array_push(&surroundings->variables) = string_copy(value.bytes);
    }
}

void surroundings_read(struct process *process, struct bytes fields)
{
    struct bytes own = next_part(&fields, false);
    switch (record_number(own, FIELD_KIND)) {
    case FACT_SEARCH:
        read_search(process, own, fields);
        break;
    case FACT_ICD_FOLDER:
        read_icd_folder(process, own, fields);
        break;
    case FACT_NODES:
        read_nodes(process, own, fields);
        break;
    case FACT_BUS:
        read_bus(process, own, fields);
        break;
    case FACT_SETTINGS:
        read_settings(process, own);
        break;
    default:
        break;
    }
}

const struct library_copy *copy_with(const struct library_search *search, enum fact_flag flag)
{
    for (size_t i = 0; search && i < search->copies.count; i++) {
        if (search->copies.items[i].flags & flag)
            return &search->copies.items[i];
    }
    return NULL;
}

const struct device_node *node_named(const struct process *process, const char *path)
{
    array_each (node, &process->surroundings.nodes) {
        if (strcmp(node->path, path) == 0)
            return node;
    }
    return NULL;
}

const char *variable_at_failure(const struct process *process, const char *name)
{
    array_each (variable, &process->surroundings.variables) {
        if (starts_with(*variable, name) && (*variable)[strlen(name)] == '=')
            return *variable + strlen(name) + 1;
    }
    return process->surroundings.has_settings ? NULL : process_variable(process, name);
}
