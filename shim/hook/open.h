/* dlopen and its outcome. */
#pragma once

/* What precedes each of the program's loader calls but dlerror(): the last dlopen is settled, and its error dropped. */
void begin_loader_call(void);
