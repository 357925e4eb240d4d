#include "tools/model/state.h"

void child_read_start(struct process *process, const struct event *event)
{
    (void)process;
    (void)event;
}

void child_read_end(struct process *process, const struct event *event)
{
    (void)process;
    (void)event;
}
