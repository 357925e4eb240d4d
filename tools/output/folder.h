/* Writing files whose names come from a trace: nothing lands outside the folder, and nothing is overwritten. */
#pragma once

#include <stdbool.h>

#include "base/bytes.h"

struct folder {
    int descriptor;
    char *path;
};

/* Opens a folder that the user named, and makes it if need be. Every failure here stops the program. */
struct folder folder_open(const char *path);

/* Makes a new folder inside `parent`, with a suffix if the name is taken. */
struct folder folder_make(const struct folder *parent, const char *name);

/* Writes a new file at safe_path(name), with a suffix if that is taken. Returns its path; the caller frees. */
char *folder_write(const struct folder *folder, const char *name, struct bytes contents);

void folder_close(struct folder *folder);

/* A relative path of plain, short, visible names that resembles `name`. The caller frees. */
char *safe_path(const char *name);
