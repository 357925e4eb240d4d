/*
 * Usage: loop ROUNDS [noisy]. Two threads repeat launches whose argument is a large structure, in two forms. The
 * structure's second word and the grid's width are the launch's place in its round. If noisy, a fill with a value that
 * does not compress follows each launch.
 */
#include <pthread.h>
#include <stdlib.h>

#include "test/programs/cuda/scenario.h"

enum {
    LAYERS = 6,
    WORDS = 64,
};

static const char code[] = ".version 6.3\n.target sm_75\n.address_size 64\n"
                           ".visible .entry layer(.param .align 8 .b8 settings[512])\n{\nret;\n}\n";
static CUcontext context;
static CUfunction layer;
static CUdeviceptr values;
static long rounds;
static bool is_noisy;

static void *run_rounds(void *unused)
{
    __typeof__(&cuLaunchKernel) launch = ROUTE("cuLaunchKernel", cuLaunchKernel);
    __typeof__(&cuMemsetD32) fill = ROUTE("cuMemsetD32", cuMemsetD32);
    MUST(cuCtxSetCurrent, context);
    for (long number = 0; number < rounds * LAYERS; number++) {
        unsigned place = (unsigned)(number % LAYERS) + 1;
        uint64_t settings[WORDS] = {values, place};
        void *arguments[] = {settings};
        CUlaunchConfig configuration = {place, 1, 1, 1, 1, 1, 0, NULL, NULL, 0};
        if (place == LAYERS)
            MUST(cuLaunchKernelEx, &configuration, layer, arguments, NULL);
        else if (launch(layer, place, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL) != CUDA_SUCCESS)
            exit(1);
        if (is_noisy && fill(values, (unsigned)random(), 1) != CUDA_SUCCESS)
            exit(1);
    }
    MUST(cuCtxSynchronize);
    return unused;
}

int main(int count, char **words)
{
    CUmodule module;
    pthread_t other;
    rounds = count > 1 ? strtol(words[1], NULL, 10) : 0;
    is_noisy = count > 2;
    start_driver();
    MUST(cuCtxGetCurrent, &context);
    MUST(cuModuleLoadData, &module, code);
    MUST(cuModuleGetFunction, &layer, module, "layer");
    values = upload_values();
    if (pthread_create(&other, NULL, run_rounds, NULL) != 0)
        return 2;
    run_rounds(NULL);
    return pthread_join(other, NULL);
}
