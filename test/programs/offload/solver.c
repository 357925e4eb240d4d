#include "solver.h"

#include <stdlib.h>

#include "runtime.h"

enum {
    CELL_COUNT = 256,
    VOLTAGES_SIZE = CELL_COUNT * sizeof(double),
};

struct model {
    long steps;
    double *voltages;
};

static double *host_voltages, *voltages_copy;
static struct model *device_model;

double *solver_upload(void)
{
    host_voltages = malloc(VOLTAGES_SIZE);
    for (int cell = 0; cell < CELL_COUNT; cell++)
        host_voltages[cell] = cell;
    voltages_copy = acc_copyin(host_voltages, VOLTAGES_SIZE);
    device_model = acc_malloc(sizeof *device_model);
    acc_memcpy_to_device(device_model, &(struct model){0}, sizeof *device_model);
    return host_voltages;
}

void solver_attach(double *device_voltages)
{
    acc_memcpy_to_device(&device_model->voltages, &device_voltages, sizeof device_voltages);
}

void solver_count_step(void)
{
    struct model *model = device_model;
#pragma acc parallel num_gangs(1) deviceptr(model)
    model->steps++;
}

void solver_advance(void)
{
    struct model *model = device_model;
#pragma acc parallel loop deviceptr(model)
    for (int cell = 0; cell < CELL_COUNT; cell++)
        model->voltages[cell] += model->steps;
}

double solver_last_voltage(void)
{
    double last;
    acc_memcpy_from_device(&last, voltages_copy + CELL_COUNT - 1, sizeof last);
    return last;
}
