#include "shim/site/stack.h"

#include "shim/host/peek.h"
#include "shim/site/unwind_rule.h"

enum {
    MOST_STEPS = 128, /* the shim's own frames count too */
    CACHE_BITS = 10,
};

struct position {
    uintptr_t instruction;
    uintptr_t bases[BASE_COUNT]; /* 0 where unknown */
};

struct place {
    uintptr_t address;
    uint64_t generation;
    struct unwind_rule rule;
    bool is_in_shim;
};

/* Most frames recur from site to site, and a large function's rule takes microseconds to work out. */
static const struct place *place_at(uintptr_t address)
{
    static struct place cache[1 << CACHE_BITS]; /* guarded by the lock on the objects */
    struct place *place = &cache[address * 0x9e3779b97f4a7c15u >> (64 - CACHE_BITS)];
    if (place->address == address && place->generation == objects_generation())
        return place;

    const struct object *object = object_at((const void *)address);
    *place = (struct place){address, objects_generation(), .is_in_shim = object && object_is_shim(object)};
    struct unwind_entry entry;
    if (object && unwind_entry_find(object, address, &entry))
        place->rule = unwind_rule_at(&entry, address);
    return place;
}

static uintptr_t evaluate(struct unwind_value value, const struct position *position)
{
    uintptr_t base = position->bases[value.base], sum = base + (uintptr_t)value.offset;
    return !base ? 0 : value.is_stored ? peek_word(sum) : sum;
}

/* An aarch64 return address may carry a signature in its high bits. */
static uintptr_t without_signature(uintptr_t address)
{
#ifdef __aarch64__
    __asm__("mov x30, %0; hint 7 /* xpaclri */; mov %0, x30" : "+r"(address) : : "x30");
#endif
    return address;
}

static bool step_out(const struct unwind_rule *rule, struct position *position)
{
    uintptr_t frame = position->bases[BASE_FRAME] = evaluate(rule->frame, position);
    /* Only a signal's handler may be on another stack than its caller. */
    if (!frame || (frame <= position->bases[BASE_STACK_POINTER] && !rule->is_signal_frame))
        return false;
    *position = (struct position){
        .instruction = without_signature(evaluate(rule->return_address, position)),
        .bases = {[BASE_STACK_POINTER] = frame, [BASE_FRAME_POINTER] = evaluate(rule->frame_pointer, position)},
    };
    return position->instruction != 0;
}

size_t stack_walk(const void *caller, uint64_t *addresses, size_t capacity)
{
    uintptr_t instruction, stack_pointer, frame_pointer;
#ifdef __x86_64__
    __asm__ volatile("lea 0(%%rip), %0; mov %%rsp, %1; mov %%rbp, %2"
                     : "=a"(instruction), "=c"(stack_pointer), "=d"(frame_pointer));
#else
    /* The clobber makes sure that the return address is on the stack by now. */
    __asm__ volatile("mov %2, x29; mov %1, sp; adr %0, ."
                     : "=r"(instruction), "=r"(stack_pointer), "=r"(frame_pointer)
                     :
                     : "x30");
#endif
    struct position position = {instruction,
                                {[BASE_STACK_POINTER] = stack_pointer, [BASE_FRAME_POINTER] = frame_pointer}};

    size_t count = 0;
    bool has_reached_caller = false;
    const struct place *place = place_at(instruction);
    for (unsigned step = 0; step < MOST_STEPS && count < capacity && step_out(&place->rule, &position); step++) {
        /* After a call that never returns, the return address is already in the next function. */
        place = place_at(position.instruction - !place->rule.is_signal_frame);
        has_reached_caller |= position.instruction == (uintptr_t)caller;
        if (has_reached_caller && !place->is_in_shim)
            addresses[count++] = position.instruction;
    }
    return count;
}
