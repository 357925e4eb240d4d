#include "tools/reader/input.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/support/fail.h"
#include "tools/support/text.h"

/* Files stay open, since sources and images are read from them on demand, and a job may have thousands of ranks. */
static void allow_many_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < limit.rlim_max) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static int open_or_die(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 && errno == EMFILE) {
        allow_many_files();
        descriptor = open(path, O_RDONLY | O_CLOEXEC);
    }
    if (descriptor < 0)
        die("%s: %s", path, strerror(errno));
    return descriptor;
}

/* The reader seeks, so a pipe is copied first. */
static int spool(int descriptor, const char *name)
{
    FILE *copy = tmpfile();
    char buffer[REGION_SIZE];
    ssize_t size = 0;
    while (copy && (size = read(descriptor, buffer, sizeof buffer)) > 0 && fwrite(buffer, (size_t)size, 1, copy) == 1)
        continue;
    if (size < 0)
        die("%s: %s", name, strerror(errno));
    if (!copy || size > 0 || fflush(copy) != 0)
        die("%s: cannot make a temporary copy: %s", name, strerror(errno));
    return fileno(copy);
}

/* NULL, with the reason in *refusal, if it is no usable trace. */
static struct trace_file *scan(const char *name, int descriptor, char **refusal)
{
    struct trace_file *file = allocate_zeroed(sizeof *file);
    *refusal = trace_file_scan(file, descriptor);
    if (*refusal) {
        close(descriptor);
        free(file);
        return NULL;
    }
    file->name = string_format("%s", name);
    return file;
}

/* Other files may lie among the traces. One that is named like a trace, and is none, is worth a word. */
static bool visit_entry(const char *path, void (*visit)(void *, struct trace_file *), void *context)
{
    struct stat status;
    bool is_named_trace = ends_with(path, ".cltrace");
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || (!is_named_trace && access(path, R_OK) != 0))
        return false;
    char *refusal;
    struct trace_file *file = scan(path, open_or_die(path), &refusal);
    if (file)
        visit(context, file);
    else if (is_named_trace)
        warn("%s: skipped: %s", path, refusal);
    free(refusal);
    return file != NULL;
}

static void visit_folder(const char *folder, void (*visit)(void *, struct trace_file *), void *context)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, versionsort);
    if (count < 0)
        die("%s: %s", folder, strerror(errno));
    bool found = false;
    for (int i = 0; i < count; i++) {
        char *path = string_format("%s%s%s", folder, ends_with(folder, "/") ? "" : "/", entries[i]->d_name);
        /* A process that was killed while it compacted its trace leaves a partial copy beside the whole one. */
        if (!ends_with(path, ".cltrace.part"))
            found |= visit_entry(path, visit, context);
        free(path);
        free(entries[i]);
    }
    free(entries);
    if (!found)
        die("%s: the folder holds no trace; a process leaves one only if it uses a GPU library", folder);
}

void input_each_file(const char *path, void (*visit)(void *context, struct trace_file *file), void *context)
{
    bool is_standard_input = strcmp(path, "-") == 0;
    const char *name = is_standard_input ? "standard input" : path;
    int descriptor = is_standard_input ? STDIN_FILENO : open_or_die(path);
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        die("%s: %s", name, strerror(errno));
    if (S_ISDIR(status.st_mode)) {
        close(descriptor);
        visit_folder(path, visit, context);
        return;
    }
    if (isatty(descriptor))
        die("%s is a terminal; name a trace file, or pipe one in", name);
    if (S_ISCHR(status.st_mode) && !is_standard_input)
        die("%s: a device is not a trace", name);

    char *refusal;
    struct trace_file *file = scan(name, S_ISREG(status.st_mode) ? descriptor : spool(descriptor, name), &refusal);
    if (!file)
        die("%s: %s", name, refusal);
    visit(context, file);
}
