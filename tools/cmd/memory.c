/* cltrace-report memory: how much of each kind was used, and what was still held at the end. */
#include <inttypes.h>

#include "tools/cmd/command.h"
#include "tools/output/summary.h"
#include "tools/rules/phrase.h"
#include "tools/support/terminal.h"

static bool was_used(const struct process *process, enum memory_kind kind)
{
    return process->memory[kind].allocations > 0;
}

static json_t *totals_json(const struct process *process, enum memory_kind kind)
{
    const struct memory_totals *totals = &process->memory[kind];
    json_t *object = json_object();
    json_object_set_new(object, "pid", json_of_count(process->pid));
    json_object_set_new(object, "kind", json_string(memory_kind_name(kind)));
    json_object_set_new(object, "allocations", json_of_count(totals->allocations));
    json_object_set_new(object, "frees", json_of_count(totals->frees));
    json_object_set_new(object, "peak", json_of_count(totals->peak));
    json_object_set_new(object, "held", json_of_count(totals->held));
    return object;
}

struct held_list {
    const struct process *process;
    json_t *items;
};

static void add_allocation(void *context, const struct allocation *allocation)
{
    struct held_list *list = context;
    json_t *object = json_object();
    json_object_set_new(object, "pid", json_of_count(list->process->pid));
    json_object_set_new(object, "kind", json_string(memory_kind_name(allocation->kind)));
    json_object_set_new(object, "address", json_of_address(allocation->address));
    json_object_set_new(object, "size", json_of_count(allocation->size));
    json_object_set_new(object, "host_address",
                        allocation->host_address ? json_of_address(allocation->host_address) : json_null());
    json_object_set_new(object, "parent", allocation->parent ? json_of_address(allocation->parent) : json_null());
    json_object_set_new(object, "name", json_of_text(allocation->label));
    json_object_set_new(object, "made_by", json_of_text(allocation->made_by));
    json_object_set_new(object, "made_in", json_of_count(allocation->made_in));
    json_array_append_new(list->items, object);
}

static json_t *memory_json(const struct model *model)
{
    json_t *document = summary_json(model), *totals = json_array(), *held = json_array();
    array_each (process, &model->processes) {
        for (enum memory_kind kind = 0; kind < MEMORY_KIND_COUNT; kind++)
            if (was_used(*process, kind))
                json_array_append_new(totals, totals_json(*process, kind));
        memory_each(*process, add_allocation, &(struct held_list){*process, held});
    }
    json_object_set_new(document, "totals", totals);
    json_object_set_new(document, "held", held);
    return document;
}

static void print_allocation(void *context, const struct allocation *allocation)
{
    bool *has_heading = context;
    if (!*has_heading)
        terminal_line(stdout, "still held when the trace ends:");
    *has_heading = true;
    terminal_line(stdout, "  %#16" PRIx64 " %12s  %-10s %s (call %" PRIu64 ")%s%s%s", allocation->address,
                  phrase_size(allocation->size), memory_kind_name(allocation->kind),
                  allocation->made_by ? allocation->made_by : "?", allocation->made_in,
                  allocation->label ? phrase(", %s", phrase_symbol(allocation->label)) : "",
                  allocation->parent ? phrase(", part of %#" PRIx64, allocation->parent) : "",
                  allocation->host_address ? phrase(", on the host at %#" PRIx64, allocation->host_address) : "");
}

static void print_process(const struct process *process)
{
    bool has_table = false, has_heading = false;
    for (enum memory_kind kind = 0; kind < MEMORY_KIND_COUNT; kind++) {
        const struct memory_totals *totals = &process->memory[kind];
        if (!was_used(process, kind))
            continue;
        if (!has_table)
            terminal_line(stdout, "%-10s %12s %12s %12s %12s", "kind", "allocations", "frees", "peak", "held");
        has_table = true;
        terminal_line(stdout, "%-10s %12" PRIu64 " %12" PRIu64 " %12s %12s", memory_kind_name(kind),
                      totals->allocations, totals->frees, phrase_size(totals->peak), phrase_size(totals->held));
    }
    if (!has_table)
        terminal_line(stdout, "no memory was allocated through a GPU API");
    memory_each(process, print_allocation, &has_heading);
}

static enum exit_status run(const struct invocation *invocation)
{
    const struct model *model = command_read_traces(invocation, NULL);
    if (option_given(invocation, "json")) {
        json_print(stdout, memory_json(model));
        return EXIT_CLEAN;
    }
    array_each (process, &model->processes) {
        summary_print_heading(stdout, model, *process);
        print_process(*process);
    }
    summary_print_losses(stdout, model);
    return EXIT_CLEAN;
}

const struct command command_memory = {
    .name = "memory",
    .operands = "[--json] TRACE...",
    .summary = "device memory and its host mappings",
    .description = "Gives the allocations, frees and peak of each kind of memory, then each allocation that was still\n"
                   "held when the trace ends, with the call that made it and the host memory behind it.\n",
    .options = (const struct command_option[]){JSON_OPTION, {0}},
    .examples = "  cltrace-report memory app.cltrace\n",
    .run = run,
};
