/*
 * Files that drivers and compilers use during a GPU call: the sources that a build reads, and what could not be
 * opened, created or mapped. The wrappers report here; outside a GPU call that costs one look at the thread's state.
 */
#pragma once

enum file_operation {
    FILE_READ,
    FILE_OPEN, /* for writing, or a folder */
    FILE_CREATE,
    FILE_MAKE_FOLDER,
    FILE_MAP,
};

void files_start(void);

/*
 * Both keep errno, in which files_failed() finds the reason. A relative `path` starts at the descriptor `folder`, which
 * may be AT_FDCWD; an empty one means that descriptor's own file.
 */
void files_opened(enum file_operation operation, int folder, const char *path, int descriptor);
void files_failed(enum file_operation operation, int folder, const char *path);
