#include "tools/support/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tools/support/fail.h"
#include "tools/support/text.h"

void allow_many_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < limit.rlim_max) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static int open_in(const char *folder)
{
    char *path = string_format("%s/cltrace-XXXXXX", folder);
    int descriptor = mkostemp(path, O_CLOEXEC), error = errno;
    if (descriptor >= 0)
        unlink(path);
    free(path);
    errno = error;
    return descriptor;
}

int temporary_open(void)
{
    const char *folder = getenv("TMPDIR");
    int descriptor = folder && *folder ? open_in(folder) : -1;
    if (descriptor < 0)
        descriptor = open_in("/tmp");
    if (descriptor < 0 && errno == EMFILE) {
        allow_many_files();
        descriptor = open_in(folder && *folder ? folder : "/tmp");
    }
    if (descriptor < 0)
        die("cannot make a temporary file: %s; set TMPDIR to a folder that can be written", strerror(errno));
    return descriptor;
}

void temporary_append(int descriptor, struct bytes bytes)
{
    while (bytes.size) {
        ssize_t written = write(descriptor, bytes.data, bytes.size);
        if (written < 0 && errno != EINTR)
            die("cannot write a temporary file: %s; set TMPDIR to a folder with more room", strerror(errno));
        if (written > 0)
            bytes = (struct bytes){bytes.data + written, bytes.size - (size_t)written};
    }
}
