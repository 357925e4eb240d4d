#include "shim/hook/thread.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "shim/hook/hook.h"
#include "shim/hook/next.h"

/* Initial-exec storage never allocates, but comes out of a small reserve that the program may need. */
static __thread struct thread_state *state __attribute__((tls_model("initial-exec")));
static pthread_key_t end_key;
static bool have_end_key;

static void end_thread(void *unused)
{
    (void)unused;
    hook_settle();
    error_drop();
    struct thread_state *ended = state;
    state = NULL;
    free(ended);
}

void thread_start(void)
{
    have_end_key = pthread_key_create(&end_key, end_thread) == 0;
}

struct thread_state *thread_state(void)
{
    return state;
}

struct thread_state *thread_state_created(void)
{
    int saved_errno = errno;
    if (!state && (state = calloc(1, sizeof *state)) && have_end_key)
        pthread_setspecific(end_key, state);
    errno = saved_errno;
    return state;
}

static void release(char **text)
{
    char *released = *text;
    *text = NULL;
    if (released)
        free(released);
}

const char *error_take(void)
{
    int saved_errno = errno;
    errno = 0;
    const char *text = NEXT(CALL_DLERROR, dlerror)();
    int number = errno;
    if (text && thread_state_created()) {
        release(&state->error);
        state->error = strdup(text);
        state->error_number = number;
        text = state->error ?: text;
    }
    errno = saved_errno;
    return text;
}

void error_drop(void)
{
    if (!state)
        return;
    int saved_errno = errno;
    release(&state->error);
    release(&state->served_error);
    errno = saved_errno;
}

void error_discard_own(void)
{
    int saved_errno = errno;
    NEXT(CALL_DLERROR, dlerror)();
    errno = saved_errno;
}

/* Always a copy: the loader would free its own text at the shim's next call, under the program's feet. */
char *error_serve(void)
{
    const char *fresh = error_take();
    if (!state || !state->error)
        return (char *)fresh;

    release(&state->served_error);
    state->served_error = state->error;
    state->error = NULL;
    if (state->error_number)
        errno = state->error_number;
    return state->served_error;
}
