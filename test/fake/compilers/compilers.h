/* What the fake drivers find in their compilers, which they load at first use as the real ones do. */
#pragma once

#include "format/image/image.h"

enum {
    COMPILER_LOG_SIZE = 512
};

#pragma GCC visibility push(default)

/* libnvidia-ptxjitcompiler: checks the version, the target and each instruction's name. Returns a CUresult. */
int compile_ptx(const struct image_member *ptx, unsigned architecture, char log[COMPILER_LOG_SIZE]);

/* libnvidia-nvvm: how many parameters this kernel of an OpenCL C source has, or -1 if it is not there. */
int count_kernel_parameters(const char *source, const char *kernel);

#pragma GCC visibility pop
