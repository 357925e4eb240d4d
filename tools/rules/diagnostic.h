/* Reading a compiler's log: clang's, PoCL's, NVRTC's and nvcc's, and ptxas's. Results point into the log. */
#pragma once

#include "base/bytes.h"

/* An error that names a line. */
struct diagnostic {
    struct bytes file, message;
    unsigned line, column; /* column counts bytes from 1, and is 0 if not given */
    bool is_about_ptx;
    struct bytes echo; /* the log's next line, which in some styles quotes the source */
};

/* Finds the next one, and moves `log` past it. */
bool diagnostic_next(struct bytes *log, struct diagnostic *diagnostic);

bool log_names_a_line(const char *log);
