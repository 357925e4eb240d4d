#include "shim/children/children.h"

void children_start(void)
{
}
