#include "tools/launch/supervise.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/support/fail.h"

static sigset_t first_mask;
static struct sigaction first_child_action;

void supervise_restore_signals(void)
{
    sigaction(SIGCHLD, &first_child_action, NULL);
    sigprocmask(SIG_SETMASK, &first_mask, NULL);
}

/* Takes a signal's default action, blocked though it is. */
static void suffer(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    sigprocmask(SIG_BLOCK, &only, NULL);
}

void supervise_end_like(int status)
{
    if (WIFEXITED(status))
        exit(WEXITSTATUS(status));
    /* A core of the launcher would replace the program's. */
    prctl(PR_SET_DUMPABLE, 0);
    suffer(WTERMSIG(status));
    /* A container's first process is deaf to its own signals. */
    exit(128 + WTERMSIG(status));
}

static bool is_stop(int number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

/* A terminal signals the whole group, so the program has those already; but it tells only the leader of a hang-up. */
static bool needs_passing(const siginfo_t *received, pid_t child)
{
    int number = received->si_signo;
    if (number == SIGCHLD)
        return false;
    if (received->si_code != SI_KERNEL)
        return received->si_pid != child;
    if (number == SIGHUP || number == SIGCONT)
        return getsid(0) == getpid();
    return !is_stop(number) && number != SIGINT && number != SIGQUIT && number != SIGWINCH;
}

/* The shell watches the launcher, which therefore stops when it was told to and the program has. */
static int await(pid_t child, const sigset_t *all)
{
    bool child_is_stopped = false;
    int asked_stop = 0, status;
    for (;;) {
        siginfo_t received;
        if (sigwaitinfo(all, &received) < 0)
            continue;
        if (needs_passing(&received, child))
            kill(child, received.si_signo);
        if (is_stop(received.si_signo) || received.si_signo == SIGCONT)
            asked_stop = received.si_signo == SIGCONT ? 0 : received.si_signo;
        /* As a container's first process, the launcher inherits orphans too. */
        for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED)) > 0;) {
            if (pid == child && (WIFEXITED(status) || WIFSIGNALED(status)))
                return status;
            child_is_stopped = pid == child ? WIFSTOPPED(status) : child_is_stopped;
        }
        if (asked_stop && child_is_stopped) {
            suffer(asked_stop);
            asked_stop = 0;
        }
    }
}

static _Noreturn void become(char *const *words, pid_t parent, int report)
{
    /* SIGKILL is the one signal that cannot be passed on. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    supervise_restore_signals();
    if (getppid() == parent)
        execvp(words[0], words);
    int error = errno;
    (void)!write(report, &error, sizeof error);
    _exit(error == ENOENT ? 127 : 126);
}

/* The other end of a pipe must see it close when the program closes it. */
static void let_go_of_pipes(void)
{
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    DIR *listing = opendir("/proc/self/fd");
    if (!listing)
        return;
    for (struct dirent *entry; (entry = readdir(listing));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (descriptor > STDERR_FILENO && descriptor != dirfd(listing))
            close(descriptor);
    }
    closedir(listing);
}

int supervise(char *const *words, struct ending *ending)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &first_mask);
    /* An ignored SIGCHLD is inherited, and would lose the exit status. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &first_child_action);

    int report[2], error = 0;
    ending->parent = getpid();
    if (pipe2(report, O_CLOEXEC) != 0 || (ending->pid = fork()) < 0) {
        ending->status = W_EXITCODE(126, 0);
        return errno;
    }
    if (ending->pid == 0)
        become(words, ending->parent, report[1]);
    close(report[1]);
    (void)!read(report[0], &error, sizeof error);
    close(report[0]);
    let_go_of_pipes();
    ending->status = await(ending->pid, &all);
    ending->time_ns = monotonic_nanoseconds();
    return error;
}
