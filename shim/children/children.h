/* Compilers that run as child processes. */
#pragma once

void children_start(void);
