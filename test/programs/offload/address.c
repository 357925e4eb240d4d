#include "runtime.h"
#include "solver.h"

double *device_address(double *host)
{
    return acc_deviceptr(host);
}
