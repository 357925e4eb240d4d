#include "shim/files/files.h"

void files_start(void)
{
}
