/* The runtime's calls that these programs make. Only GCC has openacc.h, and clang-tidy reads them too. */
#pragma once

#include <stddef.h>

typedef enum {
    acc_device_host = 2,
    acc_device_not_host = 4,
    acc_device_nvidia = 5,
} acc_device_t;

void acc_init(acc_device_t type);
void acc_set_device_type(acc_device_t type);
int acc_get_num_devices(acc_device_t type);
int omp_get_num_devices(void);

void *acc_malloc(size_t size);
void *acc_copyin(void *host, size_t size);
void *acc_deviceptr(void *host);
void acc_memcpy_to_device(void *device, void *host, size_t size);
void acc_memcpy_from_device(void *host, void *device, size_t size);
