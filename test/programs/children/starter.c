/* Usage: starter WAY COMMAND... Runs a command after one OpenCL call, and prints its wait status. */
#include <CL/cl.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t status = -1;

static void reap(int number)
{
    (void)number;
    int reaped;
    if (waitpid(-1, &reaped, 0) > 0)
        status = reaped;
}

static void start(char **command)
{
    if (fork() == 0) {
        execvp(command[0], command);
        _exit(126);
    }
}

static void *run(void *command)
{
    start(command);
    reap(0);
    return NULL;
}

static void run_on_small_stack(char **command)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 64 * 1024);
    pthread_create(&thread, &attributes, run, command);
    pthread_join(thread, NULL);
}

static void reap_in_handler(char **command)
{
    signal(SIGCHLD, reap);
    start(command);
    while (status == -1)
        usleep(1000);
}

/* More children than the shim has notes for are never waited for, and then one is. */
static void run_after_ignored(char **command)
{
    signal(SIGCHLD, SIG_IGN);
    for (int i = 0; i < 80; i++)
        run(command);
    signal(SIGCHLD, SIG_DFL);
    run(command);
}

static void pass_wild_pointers(char **command)
{
    char *volatile wild = (char *)8;
    char *arguments[] = {command[0], wild, NULL};
    printf("%d\n", posix_spawn(NULL, wild, NULL, NULL, command, NULL));
    printf("%d\n", posix_spawnp(NULL, command[0], NULL, NULL, arguments, NULL));
    if (fork() == 0) {
        execv(wild, command);
        execvp(command[0], (char **)wild);
        _exit(errno);
    }
    reap(0);
}

int main(int count, char **words)
{
    cl_uint platforms;
    if (count < 3 || clGetPlatformIDs(0, NULL, &platforms) != CL_SUCCESS)
        return 2;
    const char *way = words[1];
    char **command = words + 2;
    if (strcmp(way, "popen") == 0)
        status = pclose(popen(command[0], "r")); // NOLINT(cert-env33-c): it is what is being tested
    else if (strcmp(way, "small-stack") == 0)
        run_on_small_stack(command);
    else if (strcmp(way, "handler") == 0)
        reap_in_handler(command);
    else if (strcmp(way, "after-ignored") == 0)
        run_after_ignored(command);
    else if (strcmp(way, "wild") == 0)
        pass_wild_pointers(command);
    else
        return 2;
    printf("status %d\n", status);
    return 0;
}
