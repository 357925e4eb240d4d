/* Prints the nanoseconds that a launch costs, with the wait for the last one counted in. blame.py runs it. */
#include <stdbool.h>
#include <stdio.h>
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

/* KERNELS [wait] */
int main(int count, char **words)
{
    check("usage", count < 2);
    device_start(words[1]);
    time_launches(LAUNCHES / 10, count > 2);
    printf("%.0f\n", time_launches(LAUNCHES, count > 2) * 1e9);
    return 0;
}
