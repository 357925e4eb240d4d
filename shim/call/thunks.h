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

extern const char call_thunks[THUNK_COUNT * THUNK_SIZE] __attribute__((visibility("hidden")));

uintptr_t call_dispatch(unsigned binding, const uintptr_t *registers, const uintptr_t *stack, const void *caller);
#endif
