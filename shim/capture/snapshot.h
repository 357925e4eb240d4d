/* The launch that is being captured, and what its API must do for it. A process takes one snapshot at a time. */
#pragma once

#include <pthread.h>

#include "base/array.h"
#include "format/trace/capture.h"
#include "shim/call/kernels.h"

struct kept_region {
    enum capture_memory type;
    uint64_t address, size; /* an OpenCL object's address is its handle */
    struct bytes name;      /* of a global; it outlives the snapshot */
    uint64_t parent, origin;
    size_t extent[3];      /* of an image, in pixels */
    uint8_t creation[128]; /* of an image or sampler: the fields of a call that would make it */
    size_t creation_size;
    uint64_t place, block; /* its offset in the snapshot's copy, and the index of its first hash */
};

static inline bool has_contents(const struct kept_region *region)
{
    return region->type != CAPTURE_SAMPLER && !region->parent;
}

struct snapshot {
    const struct call *call;
    const struct kernel *kernel;
    const struct device_access *device;
    uintptr_t stream;
    struct bytes entry; /* valid until the launch */
    ARRAY(struct kept_region) regions;
    struct map by_address;
    uint64_t size, blocks; /* of all the regions' contents */
    char problem[200];     /* the first reason why it cannot go on; or empty */
};

/* Of the call's entry; once it has returned, of its exit. */
static inline struct bytes latest_fields(const struct call *call)
{
    const uint8_t *fields = call->record.start + RECORD_HEADER_SIZE;
    return (struct bytes){fields, (size_t)(call->record.at - fields)};
}

/* False if it could not be taken in that time. */
bool lock_within(pthread_mutex_t *lock, unsigned seconds);

/* Notes a problem, and returns false. */
bool snapshot_fails(struct snapshot *snapshot, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* True if `status` is success; else notes it as the outcome of `action`. */
bool snapshot_check(struct snapshot *snapshot, const char *action, int status);

/* Adds a region, unless it has one at that address. */
void snapshot_add(struct snapshot *snapshot, struct kept_region region);

enum {
    WORK_IS_PENDING = 1 << 30 /* no API's status */
};

/* Functions that return an int give the API's own status. */
struct device_access {
    bool (*open)(struct snapshot *snapshot);
    void (*close)(void);

    /* Whether the work that the launch follows has ended; once it is launched, whether it has. Never waits. */
    int (*poll)(const struct snapshot *snapshot);

    /* Whether the driver still has this memory, which may have gone with its context or module. */
    bool (*holds)(const struct snapshot *snapshot, const struct kept_region *region, uintptr_t context);

    /* Adds what the kernel is given directly: its arguments' memory and its module's globals. */
    void (*add_roots)(struct snapshot *snapshot);
    int (*read)(const struct snapshot *snapshot, const struct kept_region *region, uint8_t *out);
};

extern const struct device_access module_access, opencl_access;
