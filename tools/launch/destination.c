#include "tools/launch/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "format/trace/rank.h"
#include "tools/support/fail.h"
#include "tools/support/text.h"

#define DEFAULT_NAME "cltrace-%n-%p.cltrace"
#define EXTENSION ".cltrace"

static void add_expanded(struct text *path, const char *pattern, const char *program)
{
    struct utsname system;
    uname(&system);
    for (; *pattern; pattern++) {
        int letter = *pattern == '%' && pattern[1] && strchr("phrn%", pattern[1]) ? *++pattern : '\0';
        if (letter == 'p')
            text_add(path, "%d", getpid());
        else if (letter == 'h' || letter == 'r' || letter == 'n')
            text_add(path, "%.64s",
                     letter == 'h'   ? system.nodename
                     : letter == 'r' ? rank_of_self()
                                     : file_name_of(program));
        else
            text_add(path, "%c", *pattern);
    }
}

char *destination_path(const char *asked, const char *program)
{
    struct text path = {0};
    struct stat status;
    add_expanded(&path, asked ?: "", program);
    bool exists = asked && stat(text_string(&path), &status) == 0;
    if (exists && !S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode))
        die("cannot write a trace to %s: it is neither a file nor a folder", text_string(&path));
    if (!asked || (exists && S_ISDIR(status.st_mode))) {
        text_separate(&path, ends_with(text_string(&path), "/") ? "" : "/");
        add_expanded(&path, DEFAULT_NAME, program);
    }
    return text_take(&path);
}

static char *with_suffix(const char *path, const char *suffix)
{
    const char *extension = ends_with(path, EXTENSION) ? EXTENSION : "";
    return string_format("%.*s.%s%s", (int)(strlen(path) - strlen(extension)), path, suffix, extension);
}

/* Root in a container writes into the user's volume, and the user must be able to read the result. */
static void take_folders_owner(const char *path)
{
    char *folder = string_format("%.*s.", (int)(file_name_of(path) - path), path);
    struct stat status;
    if (geteuid() == 0 && stat(folder, &status) == 0 && status.st_uid != 0 &&
        lchown(path, status.st_uid, status.st_gid) != 0)
        warn("%s stays root's: %s", path, strerror(errno));
    free(folder);
}

static int make_folder(const char *path)
{
    return mkdir(path, 0700);
}

static int make_file(const char *path)
{
    return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

static int make_unique(char **path, int (*make)(const char *path))
{
    char *first = string_format("%s", *path);
    int result;
    for (unsigned number = 1; (result = make(*path)) < 0 && errno == EEXIST; number++) {
        char *suffix = string_format("%u", number);
        free(*path);
        *path = with_suffix(first, suffix);
        free(suffix);
    }
    if (result >= 0)
        take_folders_owner(*path);
    free(first);
    return result;
}

char *destination_make_parts(const char *path)
{
    char *folder = with_suffix(path, "parts");
    char *real = make_unique(&folder, make_folder) == 0 ? realpath(folder, NULL) : NULL;
    free(folder);
    return real;
}

int destination_create(char **path)
{
    return make_unique(path, make_file);
}
