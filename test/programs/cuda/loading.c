/* Scenarios that load code and look things up in it. The image decides whether they fail. */
#include "base/array.h"
#include "scenario.h"

#include <stdio.h>
#include <stdlib.h>

/* Runs the first image that loads, as an autotuner does with its candidates. */
void load_data(char **words)
{
    CUmodule module;
    start_driver();
    while (TRY(cuModuleLoadData, &module, read_file(*words).data) != CUDA_SUCCESS) {
        if (!*++words)
            exit(1);
    }
    run_module(module);
}

void load_file(char **words)
{
    CUmodule module;
    start_driver();
    MUST(cuModuleLoad, &module, words[0]);
    run_module(module);
}

/* Prints all that the driver wrote back, so that a tracer which takes the log for itself shows. */
void load_with_log(char **words)
{
    char log[1024] = "";
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)sizeof log};
    CUmodule module;
    start_driver();
    CUresult result = TRY(cuModuleLoadDataEx, &module, read_file(words[0]).data, COUNT_OF(options), options, values);
    printf("log of %u bytes: %s\n", (unsigned)(uintptr_t)values[1], log);
    if (result != CUDA_SUCCESS)
        exit(1);
    run_module(module);
}

static void run_library(CUlibrary library)
{
    CUkernel scale;
    MUST(cuLibraryGetKernel, &scale, library, "scale");
    /* The CUDA runtime, too, launches the kernel handle itself. */
    run_scale((CUfunction)scale);
    MUST(cuLibraryUnload, library);
}

void load_library(char **words)
{
    start_driver();
    run_library(open_library(words[0]));
}

void load_unused_library(char **words)
{
    start_driver();
    open_library(words[0]);
    run_library(open_library(words[1]));
}

void search_modules(char **words)
{
    CUfunction scale;
    start_driver();
    while (TRY(cuModuleGetFunction, &scale, load_module(*words), "scale") != CUDA_SUCCESS) {
        if (!*++words)
            exit(1);
    }
    run_scale(scale);
}

/* Asks only the first module, whichever one defines the global. */
void require_global(char **words)
{
    CUdeviceptr address;
    size_t size;
    start_driver();
    CUmodule module = load_module(words[1]);
    for (char **other = words + 2; *other; other++)
        load_module(*other);
    MUST(cuModuleGetGlobal, &address, &size, module, words[0]);
    MUST(cuMemsetD8, address, 0, size);
    printf("cleared %zu bytes\n", size);
    run_module(module);
}

void probe_global(char **words)
{
    CUdeviceptr address;
    start_driver();
    CUmodule module = load_module(words[1]);
    TRY(cuModuleGetGlobal, &address, NULL, module, words[0]);
    run_module(module);
}

static void print_message(void *data, CUlogLevel level, char *message, size_t length)
{
    (void)data, (void)level;
    printf("driver: %.*s\n", (int)length, message);
}

/* Prints the driver's log, where any failed query of a tracer's own would show. */
void listen_to_driver(char **words)
{
    CUlogsCallbackHandle listener;
    MUST(cuLogsRegisterCallback, print_message, NULL, &listener);
    probe_global(words);
    run_library(open_library(words[1]));
}
