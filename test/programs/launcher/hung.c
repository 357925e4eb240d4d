/* Linked ahead of the fake libcuda's objects, this makes a driver whose start never ends. */
#include <stdio.h>
#include <unistd.h>

__attribute__((visibility("default"))) int cuInit(unsigned flags);

int cuInit(unsigned flags)
{
    (void)flags;
    fputs("waiting for the device\n", stderr);
    for (;;)
        pause();
}
