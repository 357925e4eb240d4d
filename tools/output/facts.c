#include "tools/output/facts.h"

#include "tools/rules/phrase.h"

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
