/* What the CUDA driver's calls record beyond their rows. */
#pragma once

#include <cuda.h>

#include "shim/call/kernels.h"

/* driver.c */
void cuda_driver_start(void);
void cuda_initialising(struct call *call);
void cuda_initialised(struct call *call);

/* logs.c */
void cuda_listen_to_log(const struct call *call);
void cuda_program_listens_to_log(struct call *call);

/* Whether a failed question of the shim's would show up in a log file that the user asked the driver for. */
bool cuda_log_goes_to_file(void);

/* modules.c */
void cuda_load_begins(struct call *call);
void cuda_load_returned(struct call *call);
void cuda_program_aliased(struct call *call);
void cuda_kernel_found(struct call *call);
void cuda_kernels_listed(struct call *call);

/* launch.c */
void cuda_launch_begins(struct call *call);

/* Asks the driver what is not yet known of a handle's name and layout. NULL if it is no kernel's. */
struct kernel *cuda_find_kernel(const struct call *call, uintptr_t handle);
void cuda_put_triple(struct record_writer *record, enum field field, unsigned x, unsigned y, unsigned z);

/* memory.c */
void cuda_allocation_returned(struct call *call);
void cuda_shared_memory_opened(struct call *call);

/* graphs.c */
void cuda_graph_changed(struct call *call);
