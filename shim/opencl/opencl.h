/* What OpenCL's calls record beyond their rows. */
#pragma once

#include <CL/cl.h>

#include "shim/call/call.h"

/* devices.c */
void opencl_devices_start(void);
void opencl_describe_device(const struct binding *binding, cl_device_id device);
void opencl_devices_listed(struct call *call);
void opencl_context_created(struct call *call);

/* programs.c */
void opencl_record_source(struct call *call);
void opencl_record_binaries(struct call *call);
void opencl_record_il(struct call *call);
void opencl_program_created(struct call *call);
void opencl_program_queried(struct call *call);

/* builds.c */
void opencl_build_begins(struct call *call);
void opencl_build_returned(struct call *call);

/* properties.c */
void opencl_record_queue_properties(struct call *call);
void opencl_record_sampler_properties(struct call *call);

/* events.c */
void opencl_event_queried(struct call *call);
void opencl_event_released(struct call *call);
void opencl_watch_event_callback(struct call *call);
