#include "shim/call/binding.h"

#include "base/bytes.h"
#include "shim/call/handlers.h"
#include "shim/call/held.h"
#include "shim/call/pointers.h"
#include "shim/record/settings.h"

struct binding bindings[THUNK_COUNT];
static unsigned bindings_taken;

/* Whether recording it is no more than writing down its arguments, and knowing the memory that they point to. */
static bool takes_only_numbers(const struct binding *binding)
{
    for (unsigned i = 0; i < binding->count; i++) {
        enum passing passing = binding->info->parameters[i].passing;
        if (passing != PASS_WORD && passing != PASS_INT && passing != PASS_IGNORED)
            return false;
    }
    return !held_concerns(binding->info->action) && !pointers_need_more_than_map(binding->info);
}

static enum way way_of(const struct binding *binding)
{
    const struct call_info *info = binding->info;
    bool returns_status =
        binding->status_index < 0 && !(info->traits & (TRAIT_RETURNS_NOTHING | TRAIT_RETURNS_POINTER));
    bool is_plain = !binding->handler && returns_status && binding->count <= 6;
    if (is_plain && info->policy == POLICY_ON_FAILURE)
        return WAY_QUERY;
    if (settings.capture || (settings.blame && !binding->is_marked))
        return WAY_LONG;
    if (is_plain && info->policy == POLICY_ROUTINE && !binding->is_marked && takes_only_numbers(binding))
        return WAY_NUMBERS;
    return strcmp(info->name, "cuLaunchKernel") == 0        ? WAY_LAUNCH
           : strcmp(info->name, "cuLaunchKernelEx") == 0    ? WAY_CONFIGURED_LAUNCH
           : strcmp(info->name, "cuKernelGetFunction") == 0 ? WAY_GET_FUNCTION
           : strcmp(info->name, "clSetKernelArg") == 0      ? WAY_SET_ARGUMENT
                                                            : WAY_LONG;
}

static void describe(struct binding *binding, const struct call_info *info, const char *suffix)
{
    binding->index = (uint16_t)(binding - bindings);
    binding->info = info;
    binding->handler = handler_for(info);
    binding->suffix = suffix;
    binding->status_index = -1;
    binding->has_outputs = info->traits & TRAIT_RETURNS_POINTER;
    for (; info->parameters[binding->count].passing != PASS_END; binding->count++) {
        const struct parameter *parameter = &info->parameters[binding->count];
        if (parameter->passing == PASS_STATUS)
            binding->status_index = (int8_t)binding->count;
        if (!binding->places[parameter->field])
            binding->places[parameter->field] = binding->count + 1;
        binding->has_outputs |= parameter->passing >= PASS_OUT_WORD;
        binding->fields[binding->count] = (uint8_t)parameter->field;
        binding->int_places |= (uint16_t)((parameter->passing == PASS_INT) << binding->count);
        bool is_number = parameter->passing == PASS_WORD || parameter->passing == PASS_INT;
        if (is_number && parameter->field != FIELD_NONE && binding->leading_numbers == binding->count)
            binding->leading_numbers++;
        if (parameter->field != FIELD_NONE && parameter->passing != PASS_HELD && parameter->passing < PASS_OUT_WORD)
            binding->input_count = binding->count + 1;
    }
    binding->is_marked = settings.blame && info->action == ACTION_LAUNCH;
    binding->way = way_of(binding);
}

static void *thunk(unsigned index)
{
    return (void *)(call_thunks + (size_t)index * THUNK_SIZE);
}

void *binding_wrap(const char *name, void *real)
{
    const struct call_info *info = call_find(name);
    if (!info || !real || (uintptr_t)real - (uintptr_t)call_thunks < sizeof call_thunks)
        return real;

    const char *suffix = call_suffix(name);
    unsigned taken = __atomic_load_n(&bindings_taken, __ATOMIC_RELAXED);
    for (unsigned i = 0; i < taken && i < THUNK_COUNT; i++) {
        const struct binding *binding = &bindings[i];
        if (__atomic_load_n(&binding->real, __ATOMIC_ACQUIRE) == real && binding->info == info &&
            *binding->suffix == *suffix)
            return thunk(i);
    }

    unsigned index = taken < THUNK_COUNT ? __atomic_fetch_add(&bindings_taken, 1, __ATOMIC_RELAXED) : THUNK_COUNT;
    if (index >= THUNK_COUNT)
        return real;
    describe(&bindings[index], info, suffix);
    __atomic_store_n(&bindings[index].real, real, __ATOMIC_RELEASE);
    return thunk(index);
}
