#include "shim/files/handler.h"

#include <signal.h>

#include "shim/host/system.h"

uint64_t blocked_signals(void)
{
    uint64_t blocked = 0;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &blocked, sizeof blocked);
    return blocked;
}

static bool has_handler(int number, int flags)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN &&
           (action.sa_flags & flags) == flags;
}

bool may_be_in_handler(uint64_t usual)
{
    for (uint64_t rest = blocked_signals() & ~usual; rest; rest &= rest - 1) {
        if (has_handler(__builtin_ctzll(rest) + 1, 0))
            return true;
    }
    return has_handler(SIGCHLD, SA_NODEFER);
}
