/* Shared by the assembly and C sides. Thunk N calls call_dispatch() with binding N and the caller's arguments. */
#pragma once

#define THUNK_COUNT 2048
#define THUNK_SIZE 16

#ifdef __x86_64__
#define REGISTER_ARGUMENTS 6
#else
#define REGISTER_ARGUMENTS 8
#endif

#ifndef __ASSEMBLER__
#include <stdint.h>

/* A thunk's frame, which ends where the caller's arguments on the stack begin. */
struct arrival {
#ifdef __x86_64__
    uintptr_t registers[REGISTER_ARGUMENTS], padding;
    const void *caller;
#else
    const void *frame_pointer, *caller;
    uintptr_t registers[REGISTER_ARGUMENTS];
#endif
    uintptr_t stack[];
};

static inline uintptr_t arrival_argument(const struct arrival *arrival, unsigned index)
{
    return index < REGISTER_ARGUMENTS ? arrival->registers[index] : arrival->stack[index - REGISTER_ARGUMENTS];
}

extern const char call_thunks[THUNK_COUNT * THUNK_SIZE] __attribute__((visibility("hidden")));

uintptr_t call_dispatch(unsigned binding, const struct arrival *arrival);
#endif
