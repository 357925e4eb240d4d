#include "tools/model/state.h"

void registration_call_ends(struct process *process, struct frame *frame, struct subject *subject)
{
    (void)process;
    (void)frame;
    (void)subject;
}
