#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "device.h"

const char *const kernel_names[KERNEL_COUNT] = {"add", "flip", "scatter"};

void check(const char *call, int status)
{
    if (!status)
        return;
    printf("%s failed: %d\n", call, status);
    if (gettid() != getpid())
        pthread_exit(PTHREAD_CANCELED);
    exit(1);
}

char *read_whole(const char *path)
{
    enum {
        LARGEST = 1 << 20
    };
    char *contents = calloc(1, LARGEST + 1);
    FILE *file = fopen(path, "rb");
    check(path, !file || !contents || !fread(contents, 1, LARGEST, file));
    fclose(file);
    return contents;
}

void fault_among_three(unsigned stream)
{
    device_launch(stream, KERNEL_ADD, 0, 1);
    device_launch(stream, KERNEL_SCATTER, OUT_OF_BOUNDS, 1);
    device_launch(stream, KERNEL_FLIP, 0, 1);
    device_wait(stream);
}
