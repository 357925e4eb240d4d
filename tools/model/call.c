/* Keeping a call past the moment at which it is read, and saying where it came from. */
#include <inttypes.h>

#include "format/trace/scripts.h"
#include "tools/model/state.h"
#include "tools/support/text.h"

static void read_native_frames(const struct process *process, struct call_site *site, struct bytes frames)
{
    for (size_t offset = 0; offset + sizeof(uint64_t) <= frames.size; offset += sizeof(uint64_t)) {
        uint64_t address;
        memcpy(&address, frames.data + offset, sizeof address);
        /* A return address may belong to the next line, or function. The byte before it is part of the call. */
        address--;
        const struct library *library = library_at(process, address);
        *array_push(&site->native) = (struct native_frame){library, address - (library ? library->bias : 0)};
    }
}

static struct call_site *read_site(const struct process *process, struct bytes fields)
{
    struct value frames = record_find(fields, FIELD_FRAMES);
    if (frames.kind == VALUE_NONE)
        return NULL;
    struct call_site *site = allocate_zeroed(sizeof *site);
    read_native_frames(process, site, value_bytes(process, frames));
    struct script_frame *frame = NULL;
    record_each (value, fields) {
        if (value.field == FIELD_SCRIPT_FILE) {
            frame = array_push(&site->script);
            frame->file = string_copy(value_bytes(process, value));
        } else if (frame && value.field == FIELD_SCRIPT_LINE) {
            frame->line = (unsigned)value.number;
        } else if (frame && !frame->function && value.field == FIELD_SCRIPT_FUNCTION) {
            frame->function = value_string(process, value);
        }
    }
    return site;
}

static struct bytes copy_of(struct bytes bytes)
{
    return (struct bytes){(const uint8_t *)string_copy(bytes), bytes.size};
}

void call_retain(const struct process *process, struct call *copy, const struct call *call)
{
    *copy = *call;
    copy->inputs = copy_of(call->inputs);
    copy->outputs = copy_of(call->outputs);
    copy->kernel_name = call->kernel_name ? string_format("%s", call->kernel_name) : NULL;
    copy->site = read_site(process, call->inputs);
    if (!copy->site)
        copy->site = read_site(process, call->outputs);
}

void call_release(struct call *copy)
{
    struct call_site *site = (struct call_site *)copy->site;
    if (site) {
        array_each (frame, &site->script) {
            free(frame->file);
            free(frame->function);
        }
        array_free(&site->script);
        array_free(&site->native);
    }
    free(site);
    free((void *)copy->inputs.data);
    free((void *)copy->outputs.data);
    free((void *)copy->kernel_name);
}

/* GPU runtimes, the libraries built on them, and the system's own: a call from one was asked for further out. */
static bool is_runtime(const struct library *library)
{
    static const char *const stems[] = {
        "libcuda.",    "libcudart",  "libcublas",  "libcudnn",  "libcufft",     "libcurand", "libcusolver",
        "libcusparse", "libnccl",    "libnvidia-", "libnvrtc",  "libnvJitLink", "libacc",    "libnvomp",
        "libamdhip",   "libhip",     "librocblas", "libMIOpen", "libOpenCL",    "libpocl",   "libgomp",
        "libomp",      "libcltrace", "libffi",     "libstdc++", "libpthread.",  "libc.so",   "ld-linux",
    };
    for (size_t i = 0; i < COUNT_OF(stems); i++) {
        if (starts_with(library_label(library), stems[i]))
            return true;
    }
    return false;
}

/* The innermost of the most useful kind, or NULL. */
static const struct script_frame *best_script_frame(const struct call_site *site)
{
    const struct script_frame *best = NULL;
    array_each (frame, &site->script) {
        if (*frame->file && (!best || script_kind_of(frame->file) > script_kind_of(best->file)))
            best = frame;
    }
    return best;
}

char *site_describe(const struct call_site *site)
{
    if (!site)
        return NULL;
    const struct script_frame *script = best_script_frame(site);
    if (script)
        return string_format("%s:%u", file_name_of(script->file), script->line);
    array_each (frame, &site->native) {
        if (frame->library && !is_runtime(frame->library))
            return string_format("%s+0x%" PRIx64, library_label(frame->library), frame->offset);
    }
    return NULL;
}
