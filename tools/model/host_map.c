/* The host's own mappings. */
#include "tools/model/state.h"
#include "tools/support/text.h"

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
    struct allocation *mapping = allocate_zeroed(sizeof *mapping);
    *mapping = (struct allocation){MEMORY_HOST, start, end - start, .label = intern(process, bytes_of(label))};
    mapping->made.position = process->state->position;
    for (struct allocation *earlier; (earlier = ranges_find(&process->state->mappings, start, end - start));
         free(earlier))
        ranges_remove(&process->state->mappings, earlier);
    ranges_add(&process->state->mappings, mapping);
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
