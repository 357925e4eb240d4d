#include "tools/model/state.h"

void file_read(struct process *process, const struct event *event)
{
    (void)process;
    (void)event;
}
