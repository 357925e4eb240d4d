/* Facts about the machine and the process's standing on it. */
#pragma once

#include <stdbool.h>

/* Device nodes and groups, the GPUs on the bus, kernel modules, limits, and the variables as they are now. */
void machine_record(void);

void machine_record_icd_folder(const char *folder, bool was_read);

/* Those that exist, whether or not this process's ICD loader reads them. */
void machine_record_usual_icd_folders(void);
