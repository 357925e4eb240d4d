#include "tools/launch/parts.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "format/trace/layout.h"
#include "tools/launch/destination.h"
#include "tools/support/text.h"

enum {
    GRACE_STEPS = 20,
    GRACE_STEP_MICROSECONDS = 50 * 1000,
};

uint64_t monotonic_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void sort_entry(struct parts *parts, const char *path)
{
    struct stat status;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    if (descriptor < 0)
        return;
    bool is_live = flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    bool is_trace = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
    close(descriptor);
    /* A process that was killed while it compacted its trace leaves a partial copy beside the whole one. */
    if (ends_with(path, ".cltrace.part")) {
        if (is_trace && !is_live)
            unlink(path);
    } else if (is_trace && is_live) {
        *array_push(&parts->live) = string_format("%s", path);
    } else if (is_trace) {
        *array_push(&parts->finished) = string_format("%s", path);
    }
}

static void list_once(struct parts *parts, const char *folder)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, versionsort);
    for (int index = 0; index < count; index++) {
        char *path = string_format("%s/%s", folder, entries[index]->d_name);
        sort_entry(parts, path);
        free(path);
        free(entries[index]);
    }
    free(entries);
}

void parts_list(struct parts *parts, const char *folder)
{
    list_once(parts, folder);
    for (int step = 0; step < GRACE_STEPS && parts->live.count; step++) {
        usleep(GRACE_STEP_MICROSECONDS);
        parts_free(parts);
        list_once(parts, folder);
    }
}

static bool append(FILE *out, const char *path)
{
    FILE *in = fopen(path, "re");
    if (!in)
        return false;
    static char buffer[REGION_SIZE];
    for (size_t size; (size = fread(buffer, 1, sizeof buffer, in)) && fwrite(buffer, size, 1, out) == 1;)
        continue;
    bool is_whole = !ferror(in) && !ferror(out);
    fclose(in);
    return is_whole;
}

bool parts_join(const struct parts *parts, char **path)
{
    int descriptor = destination_create(path);
    if (descriptor < 0)
        return false;
    FILE *out = fdopen(descriptor, "w");
    bool is_whole = out != NULL;
    array_each (part, &parts->finished)
        is_whole = is_whole && append(out, *part);
    if (!out || fclose(out) != 0 || !is_whole) {
        int error = errno;
        unlink(*path);
        errno = error;
        return false;
    }
    array_each (part, &parts->finished)
        unlink(*part);
    return true;
}

void parts_free(struct parts *parts)
{
    array_each (path, &parts->finished)
        free(*path);
    array_each (path, &parts->live)
        free(*path);
    array_free(&parts->finished);
    array_free(&parts->live);
}
