/*
 * Uses files in every way that the shim wraps, and prints each result: before any GPU call, and then inside a build,
 * from its callback. The working folder needs NAME.h for each function that reads, and secret.txt.
 */
#undef _FORTIFY_SOURCE
#include <CL/cl.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the C library's names
int __open_2(const char *path, int flags);
int __open64_2(const char *path, int flags);
int __openat_2(int folder, const char *path, int flags);
int __openat64_2(int folder, const char *path, int flags);
// NOLINTEND(bugprone-reserved-identifier)

#define SHOW(expression)                                                                                               \
    do {                                                                                                               \
        errno = EDOM;                                                                                                  \
        long result = (long)(expression);                                                                              \
        printf("%s: %ld, errno %d\n", #expression, result, errno);                                                     \
    } while (0)

static void read_files(int folder)
{
    SHOW(open("open.h", O_RDONLY) - folder);
    SHOW(open64("open64.h", O_RDONLY) - folder);
    SHOW(openat(folder, "openat.h", O_RDONLY) - folder);
    SHOW(openat64(AT_FDCWD, "openat64.h", O_RDONLY) - folder);
    SHOW(__open_2("__open_2.h", O_RDONLY) - folder);
    SHOW(__open64_2("__open64_2.h", O_RDONLY) - folder);
    SHOW(__openat_2(AT_FDCWD, "__openat_2.h", O_RDONLY) - folder);
    SHOW(__openat64_2(AT_FDCWD, "__openat64_2.h", O_RDONLY) - folder);
    SHOW(fgetc(fopen("fopen.h", "r")));
    SHOW(fgetc(fopen64("fopen64.h", "r")));
    SHOW(fgetc(fopen("secret.txt", "r")));
}

static mode_t mode_of_new(int descriptor)
{
    struct stat status = {0};
    fstat(descriptor, &status);
    unlink("made.h");
    return status.st_mode;
}

static void fail_to_use_files(int folder)
{
    const char *volatile wild = (const char *)8;
    char file[] = "absent/fileXXXXXX", directory[] = "absent/folderXXXXXX";
    SHOW(open(wild, O_RDONLY));
    SHOW(open("absent/open", O_RDWR));
    SHOW(open("absent/open", O_RDWR));
    SHOW(creat("absent/creat", 0600));
    SHOW(fopen("secret.txt/fopen", "w"));
    SHOW(mkstemp(file));
    SHOW(mkdtemp(directory));
    SHOW(mkdir("absent/mkdir", 0700));
    SHOW(mkdirat(folder, ".", 0700));
    SHOW(opendir("absent/opendir"));
    SHOW(mmap(NULL, 1, PROT_WRITE, MAP_SHARED, open("secret.txt", O_RDONLY), 0));
}

static void open_in_handler(int number)
{
    (void)number;
    open("absent/handler", O_RDWR);
}

static void CL_CALLBACK use_files(cl_program program, void *unused)
{
    (void)program, (void)unused;
    int folder = open(".", O_RDONLY);
    read_files(folder);
    SHOW(mode_of_new(open("made.h", O_CREAT | O_WRONLY, 0640)));
    SHOW(mode_of_new(openat(folder, ".", O_TMPFILE | O_WRONLY, 0500)));
    fail_to_use_files(folder);
    signal(SIGUSR1, open_in_handler);
    raise(SIGUSR1);
}

static void *open_once_cancelled(void *unused)
{
    pthread_cancel(pthread_self());
    open("open.h", O_RDONLY);
    return unused;
}

int main(void)
{
    use_files(NULL, NULL);
    pthread_t thread;
    void *outcome;
    pthread_create(&thread, NULL, open_once_cancelled, NULL);
    pthread_join(thread, &outcome);
    printf("cancelled: %d\n", outcome == PTHREAD_CANCELED);

    const char *source = "kernel void nothing(void) {}";
    cl_context context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    return clBuildProgram(program, 0, NULL, NULL, use_files, NULL) != CL_SUCCESS;
}
