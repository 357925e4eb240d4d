/* What the scenarios ask of an API; each API has a file of its own. A call that fails ends its thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum kernel {
    KERNEL_ADD,
    KERNEL_FLIP,
    KERNEL_SCATTER,
    KERNEL_COUNT,
};

enum {
    STREAM_COUNT = 2,
    DEFAULT_STREAM = STREAM_COUNT, /* OpenCL has neither */
    THREAD_STREAM,
};

/* A terabyte before the buffer, where nothing is mapped. */
#define OUT_OF_BOUNDS (-((int64_t)1 << 40))

extern const char *const kernel_names[KERNEL_COUNT];

/* Only for CUDA: whether a launch passes its buffer's address from a global, and not from the stack. */
extern bool device_passes_global;

/* `path` names the kernels' file. Each stream gets a buffer. */
void device_start(const char *path);
void device_join_thread(void);
void device_launch(unsigned stream, enum kernel kernel, int64_t byte_offset, uint32_t amount);
void device_wait(unsigned stream);
uint32_t device_read(unsigned stream);

/* Where a fault kills the process, keeps what is launched between these two from running. */
void device_hold(void);
void device_let_go(void);

/* Runs a scenario that only this API has. */
void device_scenario(const char *name);

/* support.c */
void check(const char *call, int status);
#define MUST(call, ...) check(#call, call(__VA_ARGS__))

/* The file's bytes, with a NUL after them. Never freed. */
char *read_whole(const char *path);

/* Launches add, a scatter that faults, and flip; then waits. */
void fault_among_three(unsigned stream);
