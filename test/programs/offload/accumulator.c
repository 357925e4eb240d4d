/* No offload runtime, though it has a function with the name of an OpenACC call. Built as a library and as its user. */
#include <stdio.h>

double acc_init(double start, double step);

#ifdef LIBRARY
double acc_init(double start, double step)
{
    return start + step;
}
#else
int main(void)
{
    printf("%g\n", acc_init(1.5, 2.25));
    return 0;
}
#endif
