/* The launches that CLTRACE_CAPTURE chose, with the memory that each could reach. The model owns everything here. */
#pragma once

#include "tools/model/blob.h"
#include "tools/model/launch.h"

enum capture_moment {
    BEFORE_LAUNCH,
    AFTER_LAUNCH,
};

/* A whole allocation, module global or OpenCL object. */
struct captured_region {
    /*
     * Its kind, address (an object's handle) and size; a global's name as `label`; a sub-buffer's `parent`, which is an
     * earlier region. An image's size is that of its pixels, packed without padding.
     */
    struct allocation recorded;
    uint64_t origin;       /* of a sub-buffer in its parent */
    struct bytes creation; /* of an image or sampler: the input fields of the call that made it */

    /* By moment, for capture_read(). NULL for a sub-buffer and a sampler, and for outputs that were not kept. */
    const struct blob *blocks[2];
    uint64_t digest; /* of the contents after the launch, if the capture is CAPTURE_COMPLETED */
};

enum capture_ending {
    CAPTURE_UNFINISHED, /* the process died, or stopped waiting for the launch */
    CAPTURE_COMPLETED,
    CAPTURE_FAULTED,
    CAPTURE_REFUSED, /* by the driver */
};

struct capture {
    const struct process *process;
    const struct launch *launch; /* the pointers of its arguments include every one into these regions */
    ARRAY(struct captured_region) regions;
    enum capture_ending ending;
    int32_t status; /* of the fault or refusal */
    char *remark;   /* why outputs are missing, in words; or NULL */
};

/* Launches of one kernel that were chosen, but not captured. */
struct capture_miss {
    const struct kernel *kernel;
    char *reason;
    uint64_t count;
};

/* NULL if the launch was not captured. */
const struct capture *capture_of(const struct process *process, const struct launch *launch);

/* Fills `out`, which has the region's size. False if the trace lacks some of those contents. */
bool capture_read(const struct capture *capture, const struct captured_region *region, enum capture_moment moment,
                  uint8_t *out);

/* To compare with a region's `digest`. */
uint64_t capture_digest(struct bytes contents);
