/* Closing the trace however the process leaves: exit(), _exit() or exec. A kill needs no help. */
#pragma once

void ending_start(void);
