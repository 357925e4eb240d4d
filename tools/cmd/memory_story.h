/* cltrace-report memory --address: what one address was over time, and the calls that used it. */
#pragma once

#include "tools/cmd/command.h"

enum exit_status memory_tell_story(const struct invocation *invocation, const char *address);
