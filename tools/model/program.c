/* Following program handles from the calls that give them inputs to the builds that use those. */
#include <CL/cl.h>

#include "tools/model/state.h"
#include "tools/support/text.h"

struct program {
    ARRAY(struct build_input) inputs;
    struct build *build; /* the latest */
};

static struct program *program_find(const struct process *process, uint64_t handle)
{
    return map_get(&process->state->programs, handle);
}

static struct program *program_add(struct process *process, uint64_t handle)
{
    struct program *program = program_find(process, handle);
    if (program)
        array_free(&program->inputs);
    else
        map_put(&process->state->programs, handle, program = allocate_zeroed(sizeof *program));
    program->build = NULL;
    return program;
}

struct build *program_build(const struct process *process, uint64_t handle)
{
    const struct program *program = program_find(process, handle);
    return program ? program->build : NULL;
}

static struct value nth_value(struct bytes fields, enum field field, size_t index)
{
    record_each (value, fields) {
        if (value.field == field && index-- == 0)
            return value;
    }
    return (struct value){0};
}

/* The inputs that a call brings itself. Lists that go together, such as binaries and their devices, are in step. */
static void read_inputs(const struct process *process, const struct call *call, struct program *into)
{
    size_t binaries = 0;
    record_each (value, call->inputs) {
        struct build_input input = {0};
        switch (value.field) {
        case FIELD_SOURCE:
            input.kind = INPUT_SOURCE;
            break;
        case FIELD_IL:
            input.kind = INPUT_IL;
            break;
        case FIELD_BINARY:
            input.kind = INPUT_BINARY;
            input.device = device_find(process, call->api, nth_value(call->inputs, FIELD_DEVICE, binaries).number);
            input.status = (int32_t)nth_value(call->outputs, FIELD_BINARY_STATUS, binaries++).number;
            break;
        case FIELD_IMAGE:
            input.kind = INPUT_IMAGE;
            input.image = image_find(process, value.number);
            input.name = field_string(process, call->inputs, FIELD_PATH);
            break;
        default:
            continue;
        }
        input.blob = blob_of(process, value);
        *array_push(&into->inputs) = input;
    }
}

static void add_inputs(struct build *build, const struct program *program)
{
    array_each (input, &program->inputs)
        *array_push(&build->inputs) = *input;
}

static void add_own_inputs(const struct process *process, struct build *build)
{
    struct program own = {0};
    read_inputs(process, &build->call, &own);
    add_inputs(build, &own);
    array_free(&own.inputs);
}

static void add_device(struct build *build, const struct device *device)
{
    array_each (known, &build->devices) {
        if (*known == device)
            return;
    }
    if (device)
        *array_push(&build->devices) = device;
}

/* clCompileProgram's parts are its headers, and clLinkProgram's are earlier builds. */
static void add_part(const struct process *process, struct build *build, uint64_t handle, size_t index)
{
    const struct program *part = program_find(process, handle);
    if (build->kind == BUILD_COMPILE) {
        *array_push(&build->inputs) = (struct build_input){
            .kind = INPUT_HEADER,
            .name = value_string(process, nth_value(build->call.inputs, FIELD_HEADER_NAME, index)),
            .blob = part && part->inputs.count ? part->inputs.items[0].blob : NULL,
        };
    } else if (part && part->build) {
        *array_push(&build->parts) = part->build;
    } else if (part) {
        add_inputs(build, part);
    }
}

static void read_settings(struct process *process, struct build *build)
{
    size_t parts = 0;
    record_each (value, build->call.inputs) {
        if (value.field == FIELD_OPTIONS)
            *array_push(&build->options) = string_copy(value_bytes(process, value));
        else if (value.field == FIELD_DEVICE)
            add_device(build, device_find(process, build->call.api, value.number));
        else if (value.field == FIELD_PART)
            add_part(process, build, value.number, parts++);
        else if (value.field == FIELD_ID)
            map_put(&process->state->builds_by_id, value.number, build);
        else if (value.field == FIELD_JIT_OPTION)
            array_push(&build->jit_options)->option = (uint32_t)value.number;
        else if (value.field == FIELD_JIT_VALUE && build->jit_options.count)
            build->jit_options.items[build->jit_options.count - 1].value = value.number;
    }
}

/* A module is loaded for the current context's device, and a library for every device. */
static void add_driver_devices(struct process *process, struct build *build)
{
    const struct device *current = build->kind == BUILD_MODULE ? current_device(process, &build->call) : NULL;
    array_each (device, &process->devices) {
        if ((*device)->api == build->call.api && (!current || *device == current))
            add_device(build, *device);
    }
}

static bool kind_of_build(enum action action, enum build_kind *kind)
{
    *kind = action == ACTION_BUILD         ? BUILD_PROGRAM
            : action == ACTION_COMPILE     ? BUILD_COMPILE
            : action == ACTION_LINK        ? BUILD_LINK
            : action == ACTION_LOAD_MODULE ? BUILD_MODULE
                                           : BUILD_LIBRARY;
    return *kind != BUILD_LIBRARY || action == ACTION_LOAD_LIBRARY;
}

void program_call_begins(struct process *process, struct frame *frame)
{
    enum build_kind kind;
    if (!kind_of_build(frame->call.action, &kind))
        return;
    struct build *build = frame->build = build_add(process, kind, &frame->call);
    struct program *program = program_find(process, record_number(frame->call.inputs, FIELD_PROGRAM));
    if (program) {
        add_inputs(build, program);
        program->build = build;
    }
    add_own_inputs(process, build);
    read_settings(process, build);
    if (kind == BUILD_MODULE || kind == BUILD_LIBRARY)
        add_driver_devices(process, build);
}

static void build_ends(struct process *process, struct build *build, const struct call *call)
{
    build_set_call(process, build, call);
    bool awaits_callback = record_number(call->inputs, FIELD_CALLBACK) && !build->logs.count;
    if (build->outcome == BUILD_UNFINISHED && call->returned && !awaits_callback)
        build->outcome = BUILD_SUCCEEDED;
    const struct blob *log = blob_of(process, record_find(call->outputs, FIELD_LOG));
    if (log)
        *array_push(&build->logs) = (struct build_log){.text = log, .failed = call->failed};
    uint64_t made = record_number(call->outputs, FIELD_PROGRAM);
    if (made && program_build(process, made) != build)
        program_add(process, made)->build = build;
}

static struct build *creation_ends(struct process *process, const struct call *call)
{
    if (call->returned && !call->failed) {
        read_inputs(process, call, program_add(process, record_number(call->outputs, FIELD_PROGRAM)));
        return NULL;
    }
    struct build *build = build_add(process, BUILD_CREATE, call);
    add_own_inputs(process, build);
    read_settings(process, build);
    return build;
}

void program_call_ends(struct process *process, struct frame *frame, struct subject *subject)
{
    const struct call *call = &frame->call;
    if (frame->build) {
        build_ends(process, frame->build, call);
        subject->build = frame->build;
    } else if (call->action == ACTION_CREATE_PROGRAM) {
        subject->build = creation_ends(process, call);
    } else {
        subject->build = program_build(process, record_number(call->inputs, FIELD_PROGRAM));
        if (call->action == ACTION_ALIAS_PROGRAM && call->returned && !call->failed)
            program_add(process, record_number(call->outputs, FIELD_RESULT))->build = subject->build;
    }
}

static void add_outputs(const struct process *process, struct build *build, struct bytes fields)
{
    record_each (value, fields) {
        const struct blob *output = value.field == FIELD_OUTPUT ? blob_of(process, value) : NULL;
        array_each (known, &build->outputs)
            output = *known == output ? NULL : output;
        if (output)
            *array_push(&build->outputs) = output;
    }
}

static void add_device_result(struct process *process, struct build *build, struct bytes fields)
{
    const struct device *device = device_find(process, build->call.api, record_number(fields, FIELD_DEVICE));
    int32_t status = (int32_t)record_number(fields, FIELD_STATUS);
    struct build_log *log = NULL;
    array_each (earlier, &build->logs)
        log = earlier->device == device ? earlier : log;
    log = log ? log : array_push(&build->logs);
    *log = (struct build_log){device, blob_of(process, record_find(fields, FIELD_LOG)), status == CL_BUILD_ERROR};
    add_device(build, device);
    if (log->failed)
        build->outcome = BUILD_FAILED;
    else if (build->outcome == BUILD_UNFINISHED && build->call.returned)
        build->outcome = BUILD_SUCCEEDED;

    /* A link's callback may use the new program before the call has returned it. */
    uint64_t handle = record_number(fields, FIELD_PROGRAM);
    if (build->kind == BUILD_LINK && program_build(process, handle) != build)
        program_add(process, handle)->build = build;
}

void program_read_result(struct process *process, struct bytes fields)
{
    struct build *build = map_get(&process->state->builds_by_id, record_number(fields, FIELD_ID));
    if (build)
        add_device_result(process, build, fields);
    else if ((build = program_build(process, record_number(fields, FIELD_PROGRAM))))
        add_outputs(process, build, fields);
}
