/* Steps that make calls at awkward moments in the life of a process or a thread. */
#include <CL/cl.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/bytes.h"
#include "test/programs/journal/caller.h"

enum {
    SECONDS_UNTIL_HUNG = 120,
    MAIN_WRITER = 1,
};

static sem_t thread_is_ready;
static bool calls_in_destructor;
static unsigned levels_left;

static void write_as_main(void)
{
    write_calls((void *)MAIN_WRITER);
}

static void call_back(void (*function)(void))
{
    clFinish((cl_command_queue)(uintptr_t)function);
}

static void nest(void)
{
    write_as_main();
    if (levels_left--)
        call_back(nest);
}

__attribute__((constructor)) static void construct(int count, char **words)
{
    if (count > 1 && strcmp(words[1], "in-constructor") == 0) {
        restart_numbers();
        calls_each = 1;
        write_as_main();
    }
}

__attribute__((destructor)) static void destruct(void)
{
    if (calls_in_destructor)
        write_as_main();
}

static pthread_t start_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    sem_init(&thread_is_ready, 0, 0);
    if (pthread_create(&thread, NULL, function, argument) != 0)
        abort();
    while (sem_wait(&thread_is_ready) != 0)
        continue;
    return thread;
}

static void *write_for_ever(void *writer)
{
    write_calls(writer);
    sem_post(&thread_is_ready);
    /* The pause leaves some of a small machine to the other threads. */
    while (usleep(100), true)
        write_calls(writer);
    return NULL;
}

static void hang(void)
{
    printf("%d ", gettid());
    sem_post(&thread_is_ready);
    while (true)
        pause();
}

static void *hang_in_call(void *writer)
{
    write_calls(writer);
    call_back(hang);
    return NULL;
}

static void write_at_thread_end(void *writer)
{
    write_calls(writer);
}

/* The key is younger than the shim's, so its destructor runs after the shim has said goodbye to the thread. */
static void *write_now_and_at_end(void *writer)
{
    pthread_key_t key;
    write_calls(writer);
    pthread_key_create(&key, write_at_thread_end);
    pthread_setspecific(key, writer);
    sem_post(&thread_is_ready);
    return NULL;
}

static void *run_and_exit(void *words)
{
    run_steps(words);
    exit(0);
}

static _Noreturn void go_on_in_thread(size_t stack_size, char **words)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (pthread_attr_setstacksize(&attributes, stack_size) || pthread_create(&thread, &attributes, run_and_exit, words))
        abort();
    pthread_exit(NULL);
}

static void do_nothing(void)
{
}

static void call_in_handler(int signal_number)
{
    (void)signal_number;
    int saved_errno = errno;
    call_back(do_nothing);
    errno = saved_errno;
}

static void interrupt_often(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = call_in_handler, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
}

static pid_t start_child(const char *way)
{
    char *command[] = {strcmp(way, "vfork-that-fails") == 0 ? "/absent" : "/bin/true", NULL};
    pid_t child = -1;
    if (strcmp(way, "posix_spawn") == 0) {
        posix_spawn(&child, *command, NULL, NULL, command, environ);
    } else if (strcmp(way, "fork") == 0 && (child = fork()) == 0) {
        alarm(SECONDS_UNTIL_HUNG);
        restart_numbers();
        write_as_main();
        _exit(0);
        // NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork): what is being tested
    } else if (starts_with(way, "vfork") && (child = vfork()) == 0) {
        execv(*command, command);
        _exit(0);
    }
    return child;
}

static void run_children(const char *way)
{
    int ended_well = 0, status;
    while (ended_well < 20 && waitpid(start_child(way), &status, 0) > 0 && status == 0) {
        ended_well++;
        write_as_main();
    }
    printf("%d children ended well\n", ended_well);
    fflush(stdout);
}

void lifetime_step(const char *name, const char *value, char **later_words)
{
    unsigned number = (unsigned)strtoul(value, NULL, 0);
    for (unsigned i = 0; i < number; i++) {
        if (strcmp(name, "background") == 0) {
            start_thread(write_for_ever, new_writer());
        } else if (strcmp(name, "hung") == 0) {
            start_thread(hang_in_call, new_writer());
        } else if (strcmp(name, "at-thread-end") == 0) {
            pthread_join(start_thread(write_now_and_at_end, new_writer()), NULL);
        } else if (strcmp(name, "cancelled") == 0) {
            pthread_t thread = start_thread(write_for_ever, new_writer());
            pthread_cancel(thread);
            pthread_join(thread, NULL);
        } else {
            break;
        }
    }
    if (strcmp(name, "children") == 0)
        run_children(value);
    else if (strcmp(name, "nest") == 0)
        levels_left = number, nest();
    else if (strcmp(name, "in-destructor") == 0)
        calls_in_destructor = true;
    else if (strcmp(name, "at-exit") == 0)
        atexit(write_as_main);
    else if (strcmp(name, "in-handler") == 0)
        interrupt_often();
    else if (strcmp(name, "stack") == 0)
        go_on_in_thread(number, later_words);
}
