/* Where a gathered trace goes. Names follow the rules of CLTRACE_OUTPUT, and nothing is ever overwritten. */
#pragma once

/* The path that `asked` (a pattern, a folder, or NULL for the default) stands for. The caller frees. */
char *destination_path(const char *asked, const char *program);

/*
 * Makes the folder in which processes record until they are gathered, and returns its real path, or NULL with errno.
 * It lies beside `path`, where a job's other hosts can reach it, and is itself named like a trace: cltrace-report reads
 * it if the launcher is killed, and a process that starts after it is gone leaves a file of that name.
 */
char *destination_make_parts(const char *path);

/* Creates `*path`, or that name with a suffix, which then replaces it. Returns the descriptor, or -1 with errno. */
int destination_create(char **path);
