/* Prints the nanoseconds that a launch costs, with the wait for the last one counted in. blame.py runs it. */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "test/programs/blame/device.h"

enum {
    LAUNCHES = 20000
};

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double time_launches(unsigned count, bool waits)
{
    double start = seconds();
    for (unsigned i = 0; i < count; i++) {
        device_launch(0, KERNEL_ADD, 0, i);
        if (waits)
            device_wait(0);
    }
    device_wait(0);
    return (seconds() - start) / count;
}

/* KERNELS [wait|global] */
int main(int count, char **words)
{
    check("usage", count < 2);
    bool waits = count > 2 && strcmp(words[2], "wait") == 0;
    device_passes_global = count > 2 && strcmp(words[2], "global") == 0;
    device_start(words[1]);
    time_launches(LAUNCHES / 10, waits);
    printf("%.0f\n", time_launches(LAUNCHES, waits) * 1e9);
    return 0;
}
