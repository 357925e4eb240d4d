/* The scenarios of the CUDA test program, and the steps that they share. Nothing is freed: the process is short. */
#pragma once

#include "base/bytes.h"
#include "route.h"

enum {
    VALUE_COUNT = 256,
    VALUES_SIZE = VALUE_COUNT * sizeof(float),
    BLOCK_WIDTH = 64,
};

/* Makes the first device's primary context current. */
CUcontext start_driver(void);

/* The file's bytes, with a NUL after them. */
struct bytes read_file(const char *path);

CUmodule load_module(const char *path);
CUlibrary open_library(const char *path);
CUfunction load_function(const char *path, const char *name);

/* Device memory that holds 0, 1, 2 and so on. */
CUdeviceptr upload_values(void);
void launch_scale(CUfunction scale, CUdeviceptr values, CUstream stream);

/* Uploads, launches, waits and prints the last value. */
void run_scale(CUfunction scale);
void run_module(CUmodule module);

/* Each takes the words after its name on the command line, ended by NULL. */
typedef void scenario(char **words);

/* loading.c */
scenario load_data, load_file, load_with_log, load_library, load_unused_library, search_modules, require_global,
    probe_global, listen_to_driver;

/* launching.c */
scenario launch_every_way, launch_on_host_memory, launch_on_shared_memory, launch_with_unused_addresses, probe_context,
    die_between_calls;

/* misuse.c */
scenario pass_nulls, pass_protected_global, load_cut_short;

/* contract.c */
scenario describe_device, show_contract;
