/*
 * What a compiler needs of the machine and no wrapper sees it lack: a write to a full disk fails inside the C library,
 * and PoCL looks for its linker on a thread of its own. The compiler then says nothing, or ends the process.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>

#include "base/array.h"
#include "shim/host/system.h"
#include "shim/limits/limits.h"
#include "shim/record/recorder.h"

enum {
    LONGEST_PATH = 1024,
    LEAST_ROOM = 256 << 10,
};

/* The folder may not exist yet, and then the nearest that does has its disk. */
static bool is_full(const char *folder)
{
    char path[LONGEST_PATH];
    struct statfs status;
    memcpy(path, folder, strlen(folder) + 1);
    while (syscall(SYS_statfs, path, &status) != 0) {
        char *slash = strrchr(path, '/');
        if (errno != ENOENT || !slash || slash == path)
            return false;
        *slash = '\0';
    }
    uint64_t blocks = geteuid() == 0 ? status.f_bfree : status.f_bavail;
    /* An image that cannot be written has no free blocks either. */
    return status.f_blocks && !(status.f_flags & ST_RDONLY) &&
           (blocks * (uint64_t)status.f_bsize < LEAST_ROOM || (status.f_files && !status.f_ffree));
}

static void note_if_full(const char *folder)
{
    if (!folder || strlen(folder) >= LONGEST_PATH || !is_full(folder))
        return;
    uint8_t buffer[LONGEST_PATH + 64];
    struct record_writer record = record_begin(RECORD_FULL_FOLDER, buffer, sizeof buffer);
    record_put_bytes(&record, FIELD_PATH, bytes_of(folder));
    recorder_write(&record, RETAIN_KEPT);
}

static bool has_linker(void)
{
    const char *folder = getenv("PATH");
    for (folder = folder ? folder : "/usr/bin:/bin";; folder++) {
        char path[LONGEST_PATH];
        int length = (int)strcspn(folder, ":");
        snprintf(path, sizeof path, "%.*s%sld", length, folder, length ? "/" : "");
        if (access(path, X_OK) == 0)
            return true;
        folder += length;
        if (!*folder)
            return false;
    }
}

void limits_note_compiler_needs(const struct call_info *info)
{
    /* NVIDIA's own compilers work in memory. */
    bool compiles = info->action == ACTION_BUILD || info->action == ACTION_COMPILE || info->action == ACTION_LINK;
    if (!compiles || (info->api != API_OPENCL && info->api != API_HIPRTC))
        return;
    static const char *const cache_variables[] = {"POCL_CACHE_DIR", "XDG_CACHE_HOME", "HOME"};
    const char *cache = NULL, *temporary = getenv("TMPDIR");
    for (size_t index = 0; index < COUNT_OF(cache_variables) && !(cache && *cache); index++)
        cache = getenv(cache_variables[index]);
    note_if_full(cache);
    note_if_full(temporary && *temporary ? temporary : "/tmp");

    static unsigned searched_in;
    if (info->api == API_OPENCL &&
        __atomic_exchange_n(&searched_in, recorder_generation, __ATOMIC_RELAXED) != recorder_generation &&
        !has_linker())
        limits_record_circumstance(CIRCUMSTANCE_NO_LINKER, API_OPENCL);
}
