#include "shim/record/file.h"

#include <errno.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/vfs.h>

#include "base/array.h"
#include "shim/host/system.h"

/* Programs expect open() to give the lowest free number, and select() needs those below 1024. */
static int move_high(int descriptor)
{
    enum {
        HIGHEST = 1024,
        ROOM = 24
    };
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    long top = limit.rlim_cur < HIGHEST ? (long)limit.rlim_cur : HIGHEST;
    long moved = syscall(SYS_fcntl, descriptor, F_DUPFD_CLOEXEC, top > 2L * ROOM ? top - ROOM : top - 1);
    if (moved < 0)
        return descriptor;
    system_close(descriptor);
    return (int)moved;
}

void file_adopt(struct file *file, int descriptor)
{
    file->descriptor = move_high(descriptor);
    system_status(file->descriptor, &file->identity);
    syscall(SYS_flock, file->descriptor, LOCK_EX | LOCK_NB);
}

static bool is_ours(const struct file *file, int descriptor)
{
    struct stat status;
    return system_status(descriptor, &status) && same_file(&status, &file->identity);
}

static bool regain_descriptor(struct file *file)
{
    if (is_ours(file, file->descriptor))
        return true;
    int descriptor = system_open(file->path, O_RDWR | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    if (!is_ours(file, descriptor)) {
        system_close(descriptor);
        errno = ESTALE;
        return false;
    }
    file_adopt(file, descriptor);
    return true;
}

void file_close(struct file *file)
{
    if (is_ours(file, file->descriptor))
        system_close(file->descriptor);
    file->descriptor = -1;
}

bool file_is_at_its_path(const struct file *file)
{
    struct stat status;
    return system_path_status(file->path, &status) && same_file(&status, &file->identity);
}

/* Passing the limit raises SIGXFSZ. */
static bool may_reach(uint64_t size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur)
        return true;
    errno = EFBIG;
    return false;
}

static bool transfer(struct file *file, long direction, uint64_t offset, uintptr_t data, size_t size)
{
    if (!regain_descriptor(file))
        return false;
    for (size_t done = 0; done < size;) {
        long step = syscall(direction, file->descriptor, data + done, size - done, offset + done);
        if (step == 0)
            errno = EIO;
        if (step <= 0 && errno != EINTR)
            return false;
        done += step > 0 ? (size_t)step : 0;
    }
    return true;
}

bool file_write(struct file *file, uint64_t offset, const void *data, size_t size)
{
    return may_reach(offset + size) && transfer(file, SYS_pwrite64, offset, (uintptr_t)data, size);
}

bool file_read(struct file *file, uint64_t offset, void *data, size_t size)
{
    return transfer(file, SYS_pread64, offset, (uintptr_t)data, size);
}

bool file_resize(struct file *file, uint64_t size)
{
    return may_reach(size) && regain_descriptor(file) && syscall(SYS_ftruncate, file->descriptor, size) == 0;
}

/*
 * A store into a mapping raises SIGBUS when the file system cannot take the page. That cannot happen to written blocks
 * of a local file system that overwrites in place; it can on network, FUSE and copy-on-write ones.
 */
static bool has_safe_mappings(int descriptor)
{
    static const uint32_t safe[] = {
        0xef53,     /* ext2, ext3, ext4 */
        0x58465342, /* XFS */
        0x01021994, /* tmpfs */
        0x858458f6, /* ramfs */
        0x794c7630, /* overlayfs */
        0x01021997, /* 9p, which is what gVisor reports */
    };
    struct statfs system;
    if (syscall(SYS_fstatfs, descriptor, &system) != 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(safe); i++) {
        if ((uint32_t)system.f_type == safe[i])
            return true;
    }
    return false;
}

static size_t page_offset(uint64_t position)
{
    return position % (uint64_t)getpagesize();
}

void *file_map(struct file *file, uint64_t offset, size_t size)
{
    if (!regain_descriptor(file) || !has_safe_mappings(file->descriptor))
        return NULL;
    size_t lead = page_offset(offset);
    uint8_t *memory =
        mmap(NULL, lead + size, PROT_READ | PROT_WRITE, MAP_SHARED, file->descriptor, (off_t)(offset - lead));
    return memory == MAP_FAILED ? NULL : memory + lead;
}

void file_unmap(void *memory, size_t size)
{
    size_t lead = page_offset((uintptr_t)memory);
    munmap((uint8_t *)memory - lead, lead + size);
}
