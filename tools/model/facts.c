/* The process, its drivers and its devices. */
#include "tools/model/state.h"
#include "tools/support/text.h"

enum {
    MOST_MESSAGES = 4096
};

static char *required_string(const struct process *process, struct bytes fields, enum field field)
{
    char *text = field_string(process, fields, field);
    return text ? text : string_format("unknown");
}

void facts_read_process(struct process *process, struct bytes fields)
{
    process->pid = (uint32_t)record_number(fields, FIELD_PID);
    process->parent_pid = (uint32_t)record_number(fields, FIELD_PARENT_PID);
    process->user = (uint32_t)record_number(fields, FIELD_USER);
    process->forked = record_number(fields, FIELD_FORKED);
    process->wall_time_ns = record_number(fields, FIELD_WALL_TIME);
    process->host = required_string(process, fields, FIELD_HOST);
    process->program = required_string(process, fields, FIELD_PATH);
    process->folder = required_string(process, fields, FIELD_FOLDER);
    process->system = required_string(process, fields, FIELD_SYSTEM);
    process->c_library = required_string(process, fields, FIELD_C_LIBRARY);
    process->container = field_string(process, fields, FIELD_CONTAINER);
    process->kernel_module = field_string(process, fields, FIELD_KERNEL_MODULE);
    record_each (value, fields) {
        if (value.field == FIELD_COMMAND)
            *array_push(&process->command) = string_copy(value.bytes);
        else if (value.field == FIELD_VARIABLE)
            *array_push(&process->variables) = string_copy(value.bytes);
    }
}

const char *process_variable(const struct process *process, const char *name)
{
    array_each (variable, &process->variables) {
        if (starts_with(*variable, name) && (*variable)[strlen(name)] == '=')
            return *variable + strlen(name) + 1;
    }
    return NULL;
}

static enum api api_in(struct bytes fields)
{
    uint64_t api = record_number(fields, FIELD_API);
    return api < API_COUNT ? (enum api)api : API_NONE;
}

void facts_read_driver(struct process *process, struct bytes fields)
{
    process->driver_version[api_in(fields)] = (unsigned)record_number(fields, FIELD_VERSION);
}

void facts_read_device(struct process *process, struct bytes fields)
{
    struct device *device = *array_push(&process->devices) = allocate_zeroed(sizeof *device);
    *device = (struct device){
        .api = api_in(fields),
        .handle = record_number(fields, FIELD_DEVICE),
        .name = required_string(process, fields, FIELD_NAME),
        .vendor = field_string(process, fields, FIELD_VENDOR),
        .platform = field_string(process, fields, FIELD_PLATFORM_NAME),
        .version = field_string(process, fields, FIELD_DEVICE_VERSION),
        .driver_version = field_string(process, fields, FIELD_DRIVER_VERSION),
        .target = field_string(process, fields, FIELD_TARGET),
        .architecture = (unsigned)record_number(fields, FIELD_ARCHITECTURE),
        .type = record_number(fields, FIELD_TYPE),
        .memory = record_number(fields, FIELD_SIZE),
        .reads_pageable_memory = record_number(fields, FIELD_PAGEABLE),
    };
    limits_read(&device->limits, fields);
    if (!device->target && device->architecture)
        device->target = string_format("sm_%u", device->architecture);
}

const struct device *device_find(const struct process *process, enum api api, uint64_t handle)
{
    array_each (device, &process->devices) {
        if ((*device)->api == api && (*device)->handle == handle)
            return *device;
    }
    return NULL;
}

/* Past the limit, the older half of the later ones go: the first and the last messages are the telling ones. */
static void make_room_for_message(struct process *process)
{
    enum {
        KEPT = MOST_MESSAGES / 2,
        DROPPED = MOST_MESSAGES / 4
    };
    struct driver_message *later = process->messages.items + KEPT;
    for (size_t i = 0; i < DROPPED; i++)
        free(later[i].text);
    process->messages.count -= DROPPED;
    memmove(later, later + DROPPED, (process->messages.count - KEPT) * sizeof *later);
}

void facts_read_message(struct process *process, const struct event *event)
{
    if (process->messages.count == MOST_MESSAGES)
        make_room_for_message(process);
    struct driver_message *message = array_push(&process->messages);
    *message = (struct driver_message){
        .text = required_string(process, event->fields, FIELD_TEXT),
        .is_error = record_number(event->fields, FIELD_KIND) == 0,
        .thread = event->thread,
        .position = process->state->position,
    };
    for (size_t length = strlen(message->text); length && message->text[length - 1] == '\n'; length--)
        message->text[length - 1] = '\0';
    const struct model_observer *observer = process->state->observer;
    if (observer->message)
        observer->message(observer->context, process, message);
}
