/* Whether the hooks act. When they do not, each export passes its call straight on. */
#pragma once

#include <stdbool.h>

bool hooks_running(void);

/* Running, and not called back from the hooks' own work, as by a malloc() that looks a symbol up. */
bool hooks_may_act(void);
