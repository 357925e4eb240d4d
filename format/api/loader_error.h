/* Reading what glibc's dlerror() says, in English. */
#pragma once

#include "base/bytes.h"

enum loader_problem {
    LOADER_OTHER,      /* `file` is there, and cannot be used */
    LOADER_NO_FILE,    /* `file` was not found */
    LOADER_NO_VERSION, /* `file` lacks `version`, which `needer` wants */
    LOADER_NO_SYMBOL,  /* `file` wants `symbol`, of `version` unless that is empty */
};

/* A part that is absent is empty, and one that is too long is cut. */
struct loader_error {
    enum loader_problem problem;
    char file[1024], needer[1024], symbol[1024], version[128];
    const char *reason; /* what follows the file's name, in the text itself */
};

void loader_error_read(const char *text, struct loader_error *error);
