/* The compact form in which each stream keeps its recent launches, and the streams themselves. Private to this folder.
 */
#pragma once

#include "tools/model/kernel.h"

struct flight {
    struct call call; /* its inputs point into `bytes`; it has no outputs */
    uint64_t number, ordinal, mark;
    struct kernel_state *state;
    bool is_done;         /* known to be, though earlier ones may not be */
    ARRAY(uint8_t) bytes; /* the call's inputs, and then OpenCL's arguments; reused */
};

struct raw_argument {
    enum argument_kind kind;
    uint64_t size;
    struct bytes value;
    size_t first_word; /* the offset of its first aligned word */
};

/* Start with all zeros but `flight`. */
struct argument_cursor {
    const struct flight *flight;
    size_t count; /* of those given so far */
    struct bytes rest;
    bool is_known;
};

bool flight_next_argument(struct argument_cursor *cursor, struct raw_argument *argument);

static inline uint64_t word_at(struct bytes bytes, size_t offset)
{
    uint64_t word;
    memcpy(&word, bytes.data + offset, sizeof word);
    return word;
}

/* The full form, with its pointers resolved as they were at the launch. */
struct launch *flight_expand(const struct process *process, const struct flight *flight);

struct context {
    uint64_t ordinal;
    bool has_device, is_primary;
    uint64_t completed,
        blocking_completed; /* positions: for all its streams; for those that wait for the default one */
    struct queue *legacy_default;
};

/* What a stream does after `position` starts only when `other` has come to `other_position`. */
struct dependency {
    uint64_t position;
    struct queue *other;
    uint64_t other_position;
};

struct queue {
    uint64_t handle;
    struct context *context;
    bool is_blocking, is_out_of_order;
    struct graph *capture;
    uint64_t completed; /* work that was queued up to this position is done */
    ARRAY(struct dependency) dependencies;

    ARRAY(struct flight) flights; /* a ring */
    uint64_t launches;
    uint64_t forgotten, forgotten_until; /* launches that left the ring unfinished, and the position of the last */
};

enum {
    FLIGHT_WINDOW = 4096
};

/* Index 0 is the oldest that is still kept. */
static inline struct flight *queue_flight(const struct queue *queue, size_t index)
{
    return &queue->flights.items[(queue->launches - queue->flights.count + index) % FLIGHT_WINDOW];
}

/* The place for a new launch. */
struct flight *queue_push(struct queue *queue);
bool queue_has_completed(const struct queue *queue, uint64_t position);
bool queue_is_busy(const struct queue *queue); /* with a launch that is not known to have completed */
bool any_queue_is_busy(const struct process *process);

/* Notes that the launches of one call have completed, with whatever had to precede them. */
void queue_complete_call(struct queue *queue, uint64_t position);
