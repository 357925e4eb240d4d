/* A library that matters only for where it is found, what it needs, or the one name that it defines. */
#include <stdio.h>

int NAME(void);
int NAME(void)
{
    return puts("marker") < 0;
}
