/* Preloaded, it puts a thread to sleep after it lets go of a lock, as a busy machine does, but far more often. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <time.h>

enum {
    PERIOD = 23, /* a prime, so that every lock of a loop has its turn */
    NAP_NANOSECONDS = 500000,
};

__attribute__((visibility("default"))) int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    static int (*_Atomic unlock)(pthread_mutex_t *);
    static _Atomic unsigned unlocks;
    if (!unlock)
        unlock = dlsym(RTLD_NEXT, "pthread_mutex_unlock");
    int status = unlock(mutex), saved_errno = errno;
    if (++unlocks % PERIOD == 0)
        nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
    errno = saved_errno;
    return status;
}
