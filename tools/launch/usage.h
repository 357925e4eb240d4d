/* The description of cltrace's own command line. */
#pragma once

#include "tools/cmd/command.h"

extern const struct command command_launcher;
