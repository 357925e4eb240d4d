/* Makes an agent a program. */
#include "agent.h"

int main(int count UNUSED, char **words)
{
    return *run_script(words + 1) != NULL;
}
