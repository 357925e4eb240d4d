#include "shim/record/place.h"
#include "format/trace/rank.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>

#include "base/array.h"
#include "base/bytes.h"
#include "shim/host/system.h"
#include "shim/record/settings.h"

#define DEFAULT_NAME "cltrace-%n-%p.cltrace"
#define EXTENSION ".cltrace"

/* A path that does not fit is left full, which no file system accepts. */
static void append(char path[PATH_MAX], const char *text, size_t size)
{
    size_t used = strlen(path);
    snprintf(path + used, PATH_MAX - used, "%.*s", (int)size, text);
}

static void append_expanded(char path[PATH_MAX], const char *pattern)
{
    struct utsname system;
    char pid[16];
    uname(&system);
    snprintf(pid, sizeof pid, "%d", getpid());
    for (; *pattern; pattern++) {
        int letter = *pattern == '%' ? pattern[1] : '\0';
        const char *value = letter == 'p'   ? pid
                            : letter == 'h' ? system.nodename
                            : letter == 'r' ? rank_of_self()
                            : letter == 'n' ? program_invocation_short_name
                            : letter == '%' ? "%"
                                            : NULL;
        append(path, value ? value : pattern, value ? strnlen(value, 64) : 1);
        pattern += value != NULL;
    }
}

/* Root in a container writes into the user's volume, and the user must be able to read the result. */
static void take_folders_owner(int descriptor, const char *path)
{
    char *folder = strndup(path, (size_t)(file_name_of(path) - path));
    struct stat status;
    if (folder && system_path_status(folder, &status) && status.st_uid != 0)
        syscall(SYS_fchown, descriptor, status.st_uid, status.st_gid);
    free(folder);
}

static int create_at(const char *path)
{
    int descriptor = system_open(path, O_RDWR | O_CREAT | O_EXCL);
    if (descriptor >= 0 && geteuid() == 0)
        take_folders_owner(descriptor, path);
    return descriptor;
}

static int create_unique(char path[PATH_MAX])
{
    int descriptor = create_at(path);
    const char *extension = ends_with(path, EXTENSION) ? EXTENSION : "";
    size_t stem = strlen(path) - strlen(extension);
    for (unsigned suffix = 1; descriptor < 0 && errno == EEXIST && suffix < 1000000; suffix++) {
        snprintf(path + stem, PATH_MAX - stem, ".%u%s", suffix, extension);
        descriptor = create_at(path);
    }
    return descriptor;
}

static void start_path(char path[PATH_MAX], const char *rest)
{
    *path = '\0';
    if (*rest != '/' && *settings.folder) {
        append(path, settings.folder, PATH_MAX);
        append(path, "/", !ends_with(path, "/"));
    }
}

static int create_by_default_name(char path[PATH_MAX])
{
    append(path, "/", *path && !ends_with(path, "/"));
    append_expanded(path, DEFAULT_NAME);
    return create_unique(path);
}

static int create_as_asked(char path[PATH_MAX])
{
    start_path(path, settings.output);
    append_expanded(path, settings.output);
    struct stat status;
    bool exists = system_path_status(path, &status);
    if (exists && S_ISDIR(status.st_mode))
        return create_by_default_name(path);
    if (exists && !S_ISREG(status.st_mode)) {
        errno = EINVAL;
        return -1;
    }
    return create_unique(path);
}

int place_create(char path[PATH_MAX])
{
    if (*settings.output)
        return create_as_asked(path);

    const char *folders[] = {"", secure_getenv("TMPDIR"), "/tmp"};
    int descriptor = -1;
    for (size_t i = 0; i < COUNT_OF(folders) && descriptor < 0; i++) {
        if (!folders[i])
            continue;
        start_path(path, folders[i]);
        append(path, folders[i], PATH_MAX);
        descriptor = create_by_default_name(path);
    }
    return descriptor;
}
