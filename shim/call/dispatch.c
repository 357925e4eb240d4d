#include "shim/call/dispatch.h"

#include <cuda.h>
#include <errno.h>
#include <stdio.h>

#include "shim/blame/blame.h"
#include "shim/call/arguments.h"
#include "shim/call/binding.h"
#include "shim/call/held.h"
#include "shim/call/launch_arguments.h"
#include "shim/call/nesting.h"
#include "shim/call/pointers.h"
#include "shim/call/repeats.h"
#include "shim/capture/capture.h"
#include "shim/facts/facts.h"
#include "shim/hook/hook.h"
#include "shim/host/address_map.h"
#include "shim/host/peek.h"
#include "shim/limits/limits.h"
#include "shim/record/in_place.h"
#include "shim/record/known.h"
#include "shim/record/recorder.h"
#include "shim/record/settings.h"
#include "shim/record/store.h"
#include "shim/site/site.h"

enum {
    NOTABLE_FAILURES = 4, /* of each call and status, this many keep their call stack and outlast the size cap */
};

__thread struct nesting nesting;

static struct known failure_counts;
static bool lacks_objects;

static void begin_child(void)
{
    known_reset(&failure_counts);
    nesting.depth = 0;
    lacks_objects = true;
}

void dispatch_start(void)
{
    recorder_on_fork(begin_child);
    held_start();
    repeats_start();
}

bool call_activate(void)
{
    if (!recorder_activate())
        return false;
    if (__atomic_load_n(&lacks_objects, __ATOMIC_RELAXED) &&
        __atomic_exchange_n(&lacks_objects, false, __ATOMIC_RELAXED))
        hook_report_objects_again();
    return true;
}

static unsigned depth_at(uintptr_t frame)
{
    while (nesting.depth && nesting.frames[nesting.depth - 1] <= frame)
        nesting.depth--;
    return nesting.depth;
}

const struct call_info *dispatch_current_call(void)
{
    unsigned depth = this_thread.busy ? 0 : nesting.depth;
    while (depth && nesting.frames[depth - 1] <= (uintptr_t)__builtin_frame_address(0))
        depth--;
    return depth ? bindings[nesting.calls[depth - 1]].info : NULL;
}

static inline uintptr_t invoke(const struct call *call)
{
    typedef uintptr_t word;
    const word *in = call->arguments;
    if (call->count <= 6)
        return ((word(*)(word, word, word, word, word, word))call->target)(in[0], in[1], in[2], in[3], in[4], in[5]);
    return ((word(*)(word, word, word, word, word, word, word, word, word, word, word, word, word, word))call->target)(
        in[0], in[1], in[2], in[3], in[4], in[5], in[6], in[7], in[8], in[9], in[10], in[11], in[12], in[13]);
}

/* An OpenCL program may not ask for the status, and then the shim asks in its place. */
__attribute__((always_inline)) static inline void invoke_for_status(struct call *call)
{
    const struct binding *binding = call->binding;
    int32_t status = 0;
    uintptr_t *status_argument = binding->status_index < 0 ? NULL : &call->arguments[binding->status_index];
    bool asks_itself = status_argument && !*status_argument;
    if (asks_itself)
        *status_argument = (uintptr_t)&status;

    call->result = invoke(call);

    if (asks_itself) {
        *status_argument = 0;
    } else if (status_argument) {
        int saved_errno = errno;
        peek(&status, *status_argument, sizeof status);
        errno = saved_errno;
    } else if (!(binding->info->traits & (TRAIT_RETURNS_NOTHING | TRAIT_RETURNS_POINTER))) {
        status = (int32_t)call->result;
    }
    call->status = status;
    call->failed = status && status_is_failure(binding->info->api, status);
}

static void define(struct binding *binding)
{
    char name[128];
    uint8_t buffer[sizeof name + 64];
    snprintf(name, sizeof name, "%s%s", binding->info->name, binding->suffix);
    struct record_writer record = record_begin(RECORD_DEFINITION, buffer, sizeof buffer);
    record_put_number(&record, FIELD_ID, binding->index);
    record_put_number(&record, FIELD_API, binding->info->api);
    record_put_number(&record, FIELD_ADDRESS, (uintptr_t)binding->real);
    record_put_bytes(&record, FIELD_NAME, bytes_of(name));
    recorder_write(&record, RETAIN_PINNED);
    limits_note_use(binding->info);
    __atomic_store_n(&binding->defined_in, recorder_generation, __ATOMIC_RELEASE);
}

static inline void begin_record(struct call *call, enum record_type type, uint8_t *scratch, unsigned depth)
{
    call->record = record_begin(type, scratch, MAX_RECORD_SIZE);
    if (depth)
        record_put_number(&call->record, FIELD_DEPTH, depth);
}

static inline void begin_entry(struct call *call, struct binding *binding, uint8_t *scratch, unsigned depth)
{
    if (__atomic_load_n(&binding->defined_in, __ATOMIC_ACQUIRE) != recorder_generation)
        define(binding);
    begin_record(call, RECORD_ENTER, scratch, depth);
    record_put_number(&call->record, FIELD_CALL, binding->index);
    arguments_record_inputs(call);
}

/* The CUDA runtime gets these in every run: it asks whether there is a context, and unloads after the driver has ended.
 */
static bool is_part_of_every_run(const struct call *call)
{
    const struct call_info *info = call->binding->info;
    return info->api == API_CUDA && ((info->action == ACTION_QUERY && call->status == CUDA_ERROR_INVALID_CONTEXT) ||
                                     call->status == CUDA_ERROR_DEINITIALIZED);
}

static bool count_failure(const struct call *call)
{
    if (!is_part_of_every_run(call))
        recorder_note_failure();
    limits_record_refusal(call);
    uint64_t key = (uint64_t)call->binding->index << 32 | (uint32_t)call->status;
    uintptr_t count = known_get(&failure_counts, key);
    if (count >= NOTABLE_FAILURES)
        return false;
    known_put(&failure_counts, key, count + 1);
    facts_call_failed(call);
    if (status_is_fault(call->binding->info->api, call->status))
        address_map_record_all();
    return true;
}

__attribute__((always_inline)) static inline void write_exit(struct call *call, uint8_t *scratch, unsigned depth,
                                                             enum retention retention, void (*after)(struct call *))
{
    if (settings.blame)
        blame_call_returned(call);
    bool is_argument = call->binding->info->action == ACTION_SET_ARGUMENT;
    bool is_bare = !call->status && !call->binding->has_outputs && !after && !depth && retention == RETAIN_ROUTINE;
    /* Reading the clock is a third of a call's cost, and setting an argument takes less time than that. */
    if (is_bare && in_place_exit(is_argument ? 0 : clock_tick()))
        return;
    bool is_notable = call->failed && count_failure(call);
    begin_record(call, RECORD_LEAVE, scratch, depth);
    if (call->status) {
        record_put_number(&call->record, FIELD_STATUS, (uint32_t)call->status);
    } else if (call->binding->has_outputs) {
        arguments_record_outputs(call);
        pointers_after_call(call);
    }
    if (after)
        after(call);
    if (is_notable && !call->wants_site)
        site_record(&call->record, call->caller);
    if (is_argument)
        recorder_write_at_once(&call->record);
    else
        recorder_write(&call->record, is_notable && retention == RETAIN_KEPT ? RETAIN_PINNED : retention);
    if (is_notable && retention == RETAIN_ROUTINE)
        recorder_pin_latest();
}

/* The scratch buffer, or NULL if this call cannot be recorded. */
static inline uint8_t *prepare(void)
{
    return call_activate() ? recorder_scratch() : NULL;
}

/* Blame and capture go on to read the entry. The addresses in a repeated one were noted the first time. */
static void finish_launch_entry(struct call *call)
{
    bool may_repeat = !call->wants_site && !settings.blame && !settings.capture;
    uint64_t hash = may_repeat ? call->fingerprint ?: repeat_hash(&call->record) : 0;
    if (repeat_shorten(&call->record, hash))
        return;
    launch_arguments_note(call->launch_arguments);
    if (repeat_is_due(hash, (size_t)(call->record.at - call->record.start)))
        repeat_define(&call->record, hash);
}

static inline enum retention retention_of(const struct binding *binding)
{
    return binding->info->policy == POLICY_KEPT ? RETAIN_KEPT : RETAIN_ROUTINE;
}

static inline void write_entry(struct call *call, struct binding *binding, uint8_t *scratch, unsigned depth)
{
    begin_entry(call, binding, scratch, depth);
    pointers_before_call(call);
    if (binding->handler && binding->handler->before)
        binding->handler->before(call);
    const uint8_t *site = call->record.at;
    if (call->wants_site) {
        site_record(&call->record, call->caller);
        limits_note_compiler_needs(binding->info);
    }
    if (held_concerns(binding->info->action))
        held_call_begins(call, site);
    if (call->launch_arguments.packed.size || call->fingerprint)
        finish_launch_entry(call);
    if (settings.blame)
        blame_call_begins(call);
    recorder_write(&call->record, retention_of(binding));
    if (settings.capture)
        capture_call_begins(call);
}

/* With the thread busy. Without `scratch`, no entry was written, and no exit is. */
__attribute__((always_inline)) static inline void invoke_and_write_exit(struct call *call, uint8_t *scratch,
                                                                        unsigned depth, int program_errno)
{
    const struct binding *binding = call->binding;
    unsigned generation = recorder_generation;
    if (scratch) {
        nesting.frames[depth] = (uintptr_t)call->frame;
        nesting.calls[depth] = binding->index;
        nesting.depth = depth + 1;
    }
    this_thread.busy = false;
    errno = program_errno;

    invoke_for_status(call);

    /* If the call forked and this is the child, the entry is in the parent's trace. */
    if (!scratch || generation != recorder_generation)
        return;
    program_errno = errno;
    hook_settle();
    this_thread.busy = true;
    write_exit(call, scratch, depth, retention_of(binding), binding->handler ? binding->handler->after : NULL);
    if (settings.blame)
        blame_call_recorded(call);
    if (held_concerns(binding->info->action))
        held_call_ends(call);
    if (store_asks_to_restate()) {
        held_restate(scratch);
        store_note_restated();
    }
    if (settings.capture)
        capture_call_returned(call);
    nesting.depth = depth;
    this_thread.busy = false;
    errno = program_errno;
}

static inline void write_finished(struct call *call, uint8_t *scratch, unsigned depth, void (*after)(struct call *))
{
    begin_entry(call, &bindings[call->binding->index], scratch, depth);
    recorder_write(&call->record, RETAIN_ROUTINE);
    write_exit(call, scratch, depth, RETAIN_ROUTINE, after);
}

void dispatch_record_outcome(struct call call, int32_t status, void (*after)(struct call *))
{
    uint8_t *scratch = prepare();
    call.status = status;
    call.failed = status_is_failure(call.binding->info->api, status);
    if (scratch)
        write_finished(&call, scratch, depth_at((uintptr_t)call.frame), after);
}

static inline void record_afterwards(struct call *call, struct binding *binding, unsigned depth)
{
    bool is_recorded = call->failed || (binding->info->policy == POLICY_WHEN_ANSWERED && call->status == 0);
    if (!is_recorded && !binding->handler)
        return;
    int program_errno = errno;
    hook_settle();
    this_thread.busy = true;
    uint8_t *scratch = prepare();
    if (scratch && is_recorded) {
        write_finished(call, scratch, depth, binding->handler ? binding->handler->after : NULL);
    } else if (scratch && binding->handler->after) {
        begin_record(call, RECORD_LEAVE, scratch, depth);
        binding->handler->after(call);
    }
    this_thread.busy = false;
    errno = program_errno;
}

static inline bool is_recorded_afterwards(const struct binding *binding)
{
    if (binding->info->policy == POLICY_FIRST_OR_FAILED)
        return recorder_is_active() && __atomic_load_n(&binding->defined_in, __ATOMIC_RELAXED) == recorder_generation;
    return binding->info->policy == POLICY_ON_FAILURE || binding->info->policy == POLICY_WHEN_ANSWERED;
}

static inline void describe_call(struct call *call, struct binding *binding, const struct arrival *arrival)
{
    /* In parts, since the instruction that clears a structure of this size is slow to start. */
    call->binding = binding;
    call->caller = arrival->caller;
    call->frame = arrival;
    call->target = binding->real;
    call->count = binding->count;
    memset(&call->wants_site, 0, sizeof *call - offsetof(struct call, wants_site));
    for (unsigned i = 0; i < REGISTER_ARGUMENTS; i++)
        call->arguments[i] = ((const volatile uintptr_t *)arrival->registers)[i];
    memset(call->arguments + REGISTER_ARGUMENTS, 0, (MAX_PARAMETERS - REGISTER_ARGUMENTS) * sizeof *call->arguments);
    for (unsigned i = REGISTER_ARGUMENTS; i < call->count; i++)
        call->arguments[i] = ((const volatile uintptr_t *)arrival->stack)[i - REGISTER_ARGUMENTS];
}

uintptr_t dispatch_call(struct binding *binding, const struct arrival *arrival, uint64_t fingerprint)
{
    struct call call;
    describe_call(&call, binding, arrival);
    call.fingerprint = fingerprint;
    if (this_thread.busy)
        return invoke(&call);
    unsigned depth = depth_at((uintptr_t)arrival);
    if (depth >= DEEPEST_NESTING)
        return invoke(&call);

    if (is_recorded_afterwards(binding)) {
        invoke_for_status(&call);
        record_afterwards(&call, binding, depth);
    } else {
        int program_errno = errno;
        hook_settle();
        this_thread.busy = true;
        uint8_t *scratch = prepare();
        if (scratch)
            write_entry(&call, binding, scratch, depth);
        invoke_and_write_exit(&call, scratch, depth, program_errno);
    }
    return call.result;
}

uintptr_t dispatch_marked_launch(struct binding *binding, const struct arrival *arrival,
                                 const struct record_writer *entry)
{
    int program_errno = errno;
    struct call call;
    describe_call(&call, binding, arrival);
    call.record = *entry;
    blame_call_begins(&call);
    in_place_commit(&call.record, clock_tick(), true);
    invoke_and_write_exit(&call, recorder_scratch(), 0, program_errno);
    return call.result;
}

void dispatch_record_exit(struct binding *binding, const struct arrival *arrival, int32_t status)
{
    int program_errno = errno;
    struct call call;
    describe_call(&call, binding, arrival);
    call.status = status;
    call.failed = status_is_failure(binding->info->api, status);
    uint8_t *scratch = recorder_scratch();
    if (scratch)
        write_exit(&call, scratch, 0, RETAIN_ROUTINE, NULL);
    errno = program_errno;
}

void dispatch_record_afterwards(struct binding *binding, const struct arrival *arrival, int32_t status)
{
    struct call call;
    describe_call(&call, binding, arrival);
    call.status = status;
    call.failed = status_is_failure(binding->info->api, status);
    unsigned depth = this_thread.busy ? DEEPEST_NESTING : depth_at((uintptr_t)arrival);
    if (depth < DEEPEST_NESTING)
        record_afterwards(&call, binding, depth);
}
