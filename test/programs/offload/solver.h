/* A small OpenACC solver that keeps its arrays in a structure on the device, and fills in the pointers by hand. */
#pragma once

#define PUBLIC __attribute__((visibility("default")))

/* Copies the model to the device, and returns the host's array of voltages. */
PUBLIC double *solver_upload(void);

/* Stores the array's device address in the device's copy of the model. */
PUBLIC void solver_attach(double *device_voltages);

/* A kernel that does not need the array, and one that adds the step count to each of its elements. */
PUBLIC void solver_count_step(void);
PUBLIC void solver_advance(void);

PUBLIC double solver_last_voltage(void);

/* From address.c, which can be linked to another copy of the runtime. */
PUBLIC double *device_address(double *host);
