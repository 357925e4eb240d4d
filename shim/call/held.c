/* Invariant: memory is in the table only between the records of its allocation's exit and of its release's entry. */
#include "shim/call/held.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/map.h"
#include "shim/host/peek.h"
#include "shim/record/recorder.h"

enum {
    ROOM_WITH_SITES = 2 << 20,
    ROOM = 4 << 20,
    LONGEST_INPUTS = 8192,
    LONGEST_OUTPUTS = 48,
};

struct held {
    uint64_t key, size;
    unsigned references;
    uint16_t input_size, output_size;
    uint8_t fields[]; /* the entry's, then the exit's */
};

static struct {
    pthread_mutex_t lock;
    struct map by_key; /* an address, or an OpenCL handle */
    size_t bytes;
    bool is_partial;
} table;

static void forget(void)
{
    memset(&table, 0, sizeof table);
}

void held_start(void)
{
    recorder_on_fork(forget);
}

static size_t room_for(size_t input_size)
{
    return sizeof(struct held) + input_size + LONGEST_OUTPUTS;
}

static void discard(struct held *held)
{
    if (held)
        __atomic_sub_fetch(&table.bytes, room_for(held->input_size), __ATOMIC_RELAXED);
    free(held);
}

static struct held *copy_entry(const struct call *call, const uint8_t *site)
{
    const uint8_t *fields = call->record.start + RECORD_HEADER_SIZE;
    size_t used = __atomic_load_n(&table.bytes, __ATOMIC_RELAXED);
    bool keeps_site = used < ROOM_WITH_SITES && call->record.at - fields <= LONGEST_INPUTS;
    size_t size = (size_t)((keeps_site ? call->record.at : site) - fields);
    struct held *held = used < ROOM && size <= LONGEST_INPUTS ? malloc(room_for(size)) : NULL;
    if (!held) {
        __atomic_store_n(&table.is_partial, true, __ATOMIC_RELAXED);
        return NULL;
    }
    __atomic_add_fetch(&table.bytes, room_for(size), __ATOMIC_RELAXED);
    *held = (struct held){.size = call_argument(call, FIELD_SIZE), .references = 1, .input_size = (uint16_t)size};
    memcpy(held->fields, fields, size);
    return held;
}

/* Gives up one reference, and returns the memory if that was its last. */
static struct held *take(uint64_t key)
{
    pthread_mutex_lock(&table.lock);
    struct held *held = map_get(&table.by_key, key);
    held = held && --held->references == 0 ? map_remove(&table.by_key, key) : NULL;
    pthread_mutex_unlock(&table.lock);
    return held;
}

static void put(struct held *held)
{
    held->references = 1;
    pthread_mutex_lock(&table.lock);
    struct held *replaced = map_get(&table.by_key, held->key);
    if (!map_put(&table.by_key, held->key, held))
        replaced = held;
    pthread_mutex_unlock(&table.lock);
    discard(replaced);
}

static void retain(uint64_t key)
{
    pthread_mutex_lock(&table.lock);
    struct held *held = map_get(&table.by_key, key);
    if (held)
        held->references++;
    pthread_mutex_unlock(&table.lock);
}

/* One call may unmap a row of mappings. */
static void unmap(uint64_t address, uint64_t size)
{
    for (uint64_t step = 1, done = 0; step && done < size; done += step) {
        struct held *held = take(address + done);
        step = held ? held->size : 0;
        discard(held);
    }
}

/* The table does not know which memory was the context's, and must never list what is gone. */
static void drop_all(void)
{
    pthread_mutex_lock(&table.lock);
    if (table.by_key.count)
        __atomic_store_n(&table.is_partial, true, __ATOMIC_RELAXED);
    map_each (entry, &table.by_key)
        discard(entry->value);
    map_free(&table.by_key);
    pthread_mutex_unlock(&table.lock);
}

/* The parameter that gives the addresses, if the call frees a list of them. */
static const struct parameter *freed_list(const struct call *call)
{
    unsigned place = call->binding->places[FIELD_ADDRESS];
    const struct parameter *parameter = place ? &call->binding->info->parameters[place - 1] : NULL;
    return parameter && parameter->passing == PASS_WORDS ? parameter : NULL;
}

static void free_list(const struct call *call)
{
    uintptr_t list = call_argument(call, FIELD_ADDRESS), address;
    uint32_t count = (uint32_t)call->arguments[freed_list(call)->extent];
    for (size_t i = 0; list && i < count && peek(&address, list + i * sizeof address, sizeof address); i++)
        discard(take(address));
}

void held_call_begins(struct call *call, const uint8_t *site)
{
    enum action action = call->binding->info->action;
    if (action == ACTION_DESTROY_CONTEXT)
        drop_all();
    else if (action == ACTION_FREE && freed_list(call))
        free_list(call);
    else if (action == ACTION_FREE)
        call->held = take(call_argument(call, FIELD_ADDRESS));
    else if (action == ACTION_RELEASE_BUFFER)
        call->held = take(call_argument(call, FIELD_BUFFER));
    else if (action == ACTION_UNMAP_RANGE)
        unmap(call_argument(call, FIELD_ADDRESS), call_argument(call, FIELD_SIZE));
    else if (action_allocates(action))
        call->held = copy_entry(call, site);
}

static bool add_exit(struct held *held, const struct call *call)
{
    struct bytes record = record_finish(&call->record);
    struct bytes outputs = {record.data + RECORD_HEADER_SIZE, record.size - RECORD_HEADER_SIZE};
    if (outputs.size > LONGEST_OUTPUTS)
        return false;
    held->output_size = (uint16_t)outputs.size;
    memcpy(held->fields + held->input_size, outputs.data, outputs.size);
    held->key = record_number(outputs, FIELD_RESULT)
                    ?: record_number(outputs, FIELD_BUFFER)
                    ?: record_number(outputs, FIELD_ADDRESS)
                    ?: call_argument(call, FIELD_ADDRESS);
    return held->key;
}

void held_call_ends(struct call *call)
{
    enum action action = call->binding->info->action;
    if (action == ACTION_RETAIN_BUFFER && !call->failed)
        retain(call_argument(call, FIELD_BUFFER));
    else if (call->held && (action_allocates(action) ? !call->failed && add_exit(call->held, call) : call->failed))
        put(call->held);
    else
        discard(call->held);
}

void held_restate(uint8_t *scratch)
{
    pthread_mutex_lock(&table.lock);
    map_each (entry, &table.by_key) {
        const struct held *held = entry->value;
        struct record_writer record = record_begin(RECORD_HELD, scratch, MAX_RECORD_SIZE);
        record_put_bytes(&record, FIELD_DATA, (struct bytes){held->fields, held->input_size});
        record_put_bytes(&record, FIELD_OUTPUT, (struct bytes){held->fields + held->input_size, held->output_size});
        record_put_number(&record, FIELD_COUNT, held->references);
        recorder_write_at_once(&record);
    }
    /* An empty one says that nothing else is held. */
    struct record_writer end = record_begin(RECORD_HELD, scratch, MAX_RECORD_SIZE);
    if (!__atomic_load_n(&table.is_partial, __ATOMIC_RELAXED))
        recorder_write_at_once(&end);
    pthread_mutex_unlock(&table.lock);
}
