/* Plain system calls, because the shim links this too and old C libraries export no stat(). */
#include "base/layer.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/bytes.h"

#define FUSE_MAGIC 0x65735546

/* 0 if there is no such file. */
static dev_t device_of(const char *path)
{
    struct stat status;
    return syscall(SYS_newfstatat, AT_FDCWD, path, &status, 0) == 0 ? status.st_dev : 0;
}

static bool is_throw_away(const char *folder)
{
    struct statfs system;
    if (syscall(SYS_statfs, folder, &system) != 0)
        return false;
    /* Without root, a runtime makes its overlay with FUSE. */
    if (system.f_type == OVERLAYFS_SUPER_MAGIC || system.f_type == FUSE_MAGIC)
        return device_of(folder) == device_of("/");
    /* Apptainer's --contain takes /tmp and the home folder from the memory in which it makes these files. */
    return system.f_type == TMPFS_MAGIC && device_of("/.singularity.d") &&
           (device_of(folder) == device_of("/etc/resolv.conf") || device_of(folder) == device_of("/etc/passwd"));
}

const char *layer_remark(const char *path)
{
    /* On an overlay, only folders report the overlay's own device. */
    char *folder = strndup(path, (size_t)(file_name_of(path) - path));
    bool is_lost = folder && is_throw_away(*folder ? folder : ".");
    free(folder);
    return is_lost ? " (in the container's throw-away layer: set CLTRACE_OUTPUT to a mounted folder to keep it)" : "";
}
