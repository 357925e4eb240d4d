#include "shim/ending.h"

#include <alloca.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "shim/hook/hook.h"
#include "shim/record/recorder.h"

#define WRAPPED(X) X(_exit) X(execve) X(execv) X(execvp) X(execvpe) X(fexecve)

/* Found beforehand, since these are called from signal handlers and after vfork(), where a look-up is unsafe. */
static struct {
#define X(name) __typeof__(&(name)) name;
    WRAPPED(X)
#undef X
} next;

#define NEXT(name) (next.name ? next.name : (__typeof__(next.name))hook_next(#name))

static void close_trace(int status, void *unused)
{
    (void)unused;
    hook_settle();
    this_thread.busy = true;
    recorder_exit(status);
    this_thread.busy = false;
}

/* Registered before the program's handlers and before the loader's, so it runs after every destructor. */
void ending_start(void)
{
#define X(name) next.name = NEXT(name);
    WRAPPED(X)
#undef X
    on_exit(close_trace, NULL);
}

EXPORTED void _exit(int status) // NOLINT(bugprone-reserved-identifier): the C library's name
{
    recorder_exit(status);
    NEXT(_exit)(status);
    __builtin_unreachable();
}

EXPORTED void _Exit(int status) // NOLINT(bugprone-reserved-identifier): the C library's name
{
    _exit(status);
}

static int exec_returned(int result)
{
    int saved_errno = errno;
    recorder_exec_failed();
    errno = saved_errno;
    return result;
}

EXPORTED int execve(const char *path, char *const arguments[], char *const variables[])
{
    recorder_exec_begins();
    return exec_returned(NEXT(execve)(path, arguments, variables));
}

EXPORTED int execv(const char *path, char *const arguments[])
{
    recorder_exec_begins();
    return exec_returned(NEXT(execv)(path, arguments));
}

EXPORTED int execvp(const char *file, char *const arguments[])
{
    recorder_exec_begins();
    return exec_returned(NEXT(execvp)(file, arguments));
}

EXPORTED int execvpe(const char *file, char *const arguments[], char *const variables[])
{
    recorder_exec_begins();
    return exec_returned(NEXT(execvpe)(file, arguments, variables));
}

EXPORTED int fexecve(int descriptor, char *const arguments[], char *const variables[])
{
    recorder_exec_begins();
    return exec_returned(NEXT(fexecve)(descriptor, arguments, variables));
}

enum list_form {
    LIST_WITH_PATH,
    LIST_WITH_SEARCH,
    LIST_WITH_VARIABLES,
};

/* The C library's own execl() family reaches the kernel without passing through the functions above. */
static int exec_list(enum list_form form, const char *path, const char *first, va_list rest)
{
    va_list counted;
    va_copy(counted, rest);
    size_t count = 0;
    for (const char *argument = first; argument; argument = va_arg(counted, const char *))
        count++;
    va_end(counted);

    char **arguments = alloca((count + 1) * sizeof *arguments);
    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(rest, char *);
    if (form == LIST_WITH_VARIABLES)
        return execve(path, arguments, va_arg(rest, char **));
    return form == LIST_WITH_SEARCH ? execvp(path, arguments) : execv(path, arguments);
}

#define EXEC_WITH_LIST(name, form)                                                                                     \
    EXPORTED int name(const char *path, const char *first, ...)                                                        \
    {                                                                                                                  \
        va_list rest;                                                                                                  \
        va_start(rest, first);                                                                                         \
        int result = exec_list(form, path, first, rest);                                                               \
        va_end(rest);                                                                                                  \
        return result;                                                                                                 \
    }

EXEC_WITH_LIST(execl, LIST_WITH_PATH)
EXEC_WITH_LIST(execlp, LIST_WITH_SEARCH)
EXEC_WITH_LIST(execle, LIST_WITH_VARIABLES)
