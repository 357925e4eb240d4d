/* Usage: steps STEP [OPERAND]... and so on, run in order on the first OpenCL device. */
#include "test/programs/opencl/steps.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "base/array.h"

bool succeeded(const char *call, cl_int status)
{
    if (status != CL_SUCCESS)
        printf("%s: %d\n", call, status);
    return status == CL_SUCCESS;
}

static void step_exit(struct state *state, char **operands)
{
    clReleaseCommandQueue(state->queue);
    clReleaseContext(state->context);
    exit((int)strtol(operands[0], NULL, 10));
}

static void step_signal(struct state *state, char **operands)
{
    (void)state;
    int number = (int)strtol(operands[0], NULL, 10);
    /* PoCL's compiler leaves handlers that would swallow the first signal. */
    signal(number, SIG_DFL);
    raise(number);
}

static const struct {
    const char *name;
    int operands;
    step *run;
} steps[] = {
    {"options", 1, step_options},
    {"source", 1, step_source},
    {"callback", 1, step_callback},
    {"binary", 1, step_binary},
    {"il", 1, step_il},
    {"header", 2, step_header},
    {"compile", 1, step_compile},
    {"link", 0, step_link},
    {"save", 1, step_save},
    {"launch", 1, step_launch},
    {"oversized-launch", 1, step_oversized_launch},
    {"null-launch", 0, step_null_launch},
    {"hold", 0, step_hold},
    {"probes", 0, step_probes},
    {"nulls", 0, step_nulls},
    {"null-source", 0, step_null_source},
    {"bad-copy", 0, step_bad_copy},
    {"wild-copy", 0, step_wild_copy},
    {"hang", 0, step_hang},
    {"exit", 1, step_exit},
    {"signal", 1, step_signal},
};

static bool open_device(struct state *state)
{
    cl_platform_id platform;
    cl_int status;
    if (!CALL(clGetPlatformIDs, 1, &platform, NULL) ||
        !CALL(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, 1, &state->device, NULL))
        return false;
    state->context = clCreateContext(NULL, 1, &state->device, NULL, NULL, &status);
    if (!succeeded("clCreateContext", status))
        return false;
    state->queue = clCreateCommandQueueWithProperties(state->context, state->device, NULL, &status);
    return succeeded("clCreateCommandQueueWithProperties", status);
}

int main(int count, char **words)
{
    /* Several steps end in a crash, which must lose no output and leave no core file. */
    setvbuf(stdout, NULL, _IONBF, 0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    static struct state state;
    if (!open_device(&state))
        return 1;

    for (int at = 1; at < count;) {
        size_t index = 0;
        while (index < COUNT_OF(steps) && strcmp(steps[index].name, words[at]) != 0)
            index++;
        if (index == COUNT_OF(steps) || at + steps[index].operands >= count) {
            fprintf(stderr, "steps: bad step %s\n", words[at]);
            return 2;
        }
        steps[index].run(&state, words + at + 1);
        at += 1 + steps[index].operands;
    }
    return 0;
}
