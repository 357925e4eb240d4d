#include "tools/support/progress.h"

#include <time.h>
#include <unistd.h>

#include "tools/support/terminal.h"

#define LARGE_JOB 256
#define PATIENCE_S 1.0

static struct {
    uint64_t steps, done; /* no steps: nothing is to be shown */
    double began_s;
    int shown; /* the percentage on the screen, or -1 */
} job = {.shown = -1};

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* A background job must not write over what its user is typing. */
static bool is_in_background(void)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

void progress_begin(uint64_t steps)
{
    job.steps = terminal_takes_escapes(stderr) ? steps : 0;
    job.done = 0;
    job.began_s = now_s();
}

void progress_step(void)
{
    if (job.done >= job.steps)
        return;
    int percentage = (int)(100 * job.done++ / job.steps);
    if (percentage == job.shown || (job.steps < LARGE_JOB && now_s() - job.began_s < PATIENCE_S) || is_in_background())
        return;
    job.shown = percentage;
    fprintf(stderr, "\rreading the trace: %d%%", percentage);
}

void progress_erase(void)
{
    if (job.shown >= 0 && !is_in_background())
        fputs("\r\033[K", stderr);
    job.shown = -1;
}

void progress_end(void)
{
    progress_erase();
    job.steps = 0;
}
