#include "tools/output/facts.h"

#include "base/map.h"
#include "tools/rules/phrase.h"
#include "tools/support/terminal.h"

static const char *device_words(const struct process *process, const struct device *device)
{
    unsigned version = device->api == API_CUDA ? process->driver_version[API_CUDA] : 0;
    return phrase("%s%s%s%s%s", phrase_device(device),
                  device->memory ? phrase(", %s", phrase_size(device->memory)) : "",
                  device->platform ? phrase(", %s", device->platform) : "",
                  device->driver_version ? phrase(", driver %s", device->driver_version) : "",
                  version ? phrase(", driver for CUDA %s", phrase_cuda_version(version)) : "");
}

void facts_each(const struct process *process, fact_printer *print, void *context)
{
    const struct {
        const char *label, *value;
    } facts[] = {
        {"program", process->program},
        {"system", process->system},
        {"glibc", process->c_library},
        {"container", process->container},
        {"NVIDIA module", process->kernel_module},
    };
    for (size_t index = 0; index < COUNT_OF(facts); index++)
        if (facts[index].value && *facts[index].value)
            print(context, facts[index].label, facts[index].value);
    array_each (device, &process->devices)
        print(context, phrase("%s device", api_name((*device)->api)), device_words(process, *device));
}

static int compare_strings(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

void facts_each_variable(const struct process *process, fact_printer *print, void *context)
{
    ARRAY(const char *) sorted = {0};
    array_each (variable, &process->variables)
        *array_push(&sorted) = *variable;
    if (sorted.count)
        qsort(sorted.items, sorted.count, sizeof(char *), compare_strings);
    array_each (variable, &sorted) {
        const char *end = strchrnul(*variable, '=');
        print(context, phrase("%.*s", (int)(end - *variable), *variable), end + (*end == '='));
    }
    array_free(&sorted);
}

void facts_print_failed_calls(FILE *out, const struct process *process)
{
    array_each (item, &process->failures) {
        const struct failure *failure = *item;
        terminal_line(out, "%s (%s)%s%s", phrase_outcome(&failure->call), phrase_place(NULL, &failure->call),
                      failure->symbol ? phrase(", for %s", phrase_symbol(failure->symbol)) : "",
                      failure->count > 1 ? phrase(", %s", phrase_count(failure->count, "time")) : "");
    }
    array_each (open, &process->open_calls)
        terminal_line(out, "%s (%s)", phrase_outcome(&open->call), phrase_place(NULL, &open->call));

    struct map said = {0};
    array_each (message, &process->messages) {
        uint64_t key = hash_bytes(message->text, strlen(message->text));
        if (message->is_error && !map_get(&said, key) && map_put(&said, key, message))
            terminal_line(out, "the driver says: %s", message->text);
    }
    map_free(&said);
}
