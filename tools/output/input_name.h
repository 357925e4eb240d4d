/* What a build's inputs and outputs are called as files. */
#pragma once

#include "tools/model/build.h"

/* "ptx", "cubin", ... */
const char *image_extension(enum image_kind kind);

/* A phrase: "source.cl", "headers/common.h", "image.cubin". */
const char *input_name(const struct build *build, const struct build_input *input);
