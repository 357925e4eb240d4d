#include "compilers.h"

#include <stdio.h>

int count_kernel_parameters(const char *source, const char *kernel)
{
    for (const char *at = source; (at = strstr(at, "kernel")); at++) {
        char name[128], parameters[1024] = "";
        if (sscanf(at, "kernel void %127[^( ] ( %1023[^)]", name, parameters) < 1 || strcmp(name, kernel) != 0)
            continue;
        int count = parameters[0] && strcmp(parameters, "void") != 0;
        for (const char *comma = parameters; (comma = strchr(comma, ',')); comma++)
            count++;
        return count;
    }
    return -1;
}
