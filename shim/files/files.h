/* Files that drivers and compilers use during a GPU call. */
#pragma once

void files_start(void);
