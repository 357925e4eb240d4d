/* Running cltrace-report many times in one process. */
#pragma once

#include "base/bytes.h"

/* Runs the command that `choice` picks on a file with these contents, and then takes back all that it left behind. */
void invoke_report(struct bytes contents, unsigned choice);
