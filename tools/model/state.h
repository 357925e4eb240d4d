/* The live state from which a process's model is made, and the steps that make it. Private to this folder. */
#pragma once

#include "base/map.h"
#include "tools/model/model.h"
#include "tools/model/ranges.h"
#include "tools/reader/merge.h"

/* A call that has begun. Its buffer is reused by the thread's next call at that depth. */
struct frame {
    struct call call;
    struct definition *definition;
    uint32_t depth, journal;
    ARRAY(uint8_t) inputs;
    struct build *build;               /* that the call is */
    char *symbol;                      /* that it looks up */
    const struct blob *pending_layout; /* of that kernel */
};

enum {
    DEEPEST_CALL = 16
};

struct thread {
    uint32_t id;
    unsigned depth;
    struct frame *frames[DEEPEST_CALL];
    uint64_t context;
    ARRAY(uint64_t) pushed_contexts;
};

struct definition {
    char *name;
    const struct call_info *info;
    enum api api;
    const struct library *provider;
    bool uses_thread_stream;
};

/* What a call concerned, for its failure or its place among the open calls. */
struct subject {
    struct build *build;
    const struct launch *launch;
    const char *symbol;
};

/* A fault whose candidates are not listed yet, since other threads were inside launches when it was reported. */
struct pending_fault {
    uint64_t reporter, position; /* 0 if there is none */
    size_t open_launches;
};

struct process_state {
    struct stream *stream;
    struct merge *merge;
    const struct model_observer *observer;
    uint64_t position;
    bool has_faulted, has_failed_user_event, has_failed[ACTION_COUNT];
    size_t open_launches; /* calls that launch, and have begun but not ended */
    struct pending_fault pending_fault;

    struct thread *last_thread;
    struct map threads, definitions, blobs, images, loads;
    struct map programs, builds_by_id, builds_by_output, children, registrations;
    struct map kernel_handles, kernels_by_name;
    struct map failures, successes;
    struct map refusals, owners;
    struct map contexts, queues, events, graphs;
    ARRAY(struct queue *) queue_list; /* in the order of their first use */
    struct map early_marks;
    bool marks_are_current;
    struct open_capture *open_capture;
    struct map capture_misses, calls_by_name;

    struct map labels, build_files, sites, misuses;
    struct map objects, freed_objects; /* OpenCL's buffers, images and samplers */
    ranges allocations, freed, mappings, planted;
    ARRAY(struct allocation *) graves;
    uint64_t burials, planted_count;
    uint64_t last_gap; /* the position of the latest lost records */
};

/* blob.c */
void blob_add_part(struct process *process, const struct event *event);
const struct blob *blob_of(const struct process *process, struct value value); /* NULL unless bytes or a blob */
struct bytes value_bytes(const struct process *process, struct value value);
char *value_string(const struct process *process, struct value value); /* NULL unless bytes or a blob */
char *field_string(const struct process *process, struct bytes fields, enum field field);
const char *intern(struct process *process, struct bytes text); /* one copy of each, for as long as the model */

/* facts.c */
void facts_read_process(struct process *process, struct bytes fields);
void facts_read_device(struct process *process, struct bytes fields);
void facts_read_driver(struct process *process, struct bytes fields);
void facts_read_message(struct process *process, const struct event *event);
const struct device *device_find(const struct process *process, enum api api, uint64_t handle);

/* library.c */
void library_read_object(struct process *process, struct bytes fields);
void library_read_object_gone(struct process *process, struct bytes fields);
void library_read_dlopen(struct process *process, const struct event *event);
void library_read_dlopen_end(struct process *process, struct bytes fields);
const struct library *library_at(const struct process *process, uint64_t address);

/* calls.c */
void calls_read_definition(struct process *process, struct bytes fields);
void calls_read_entry(struct process *process, const struct event *event);
void calls_read_exit(struct process *process, const struct event *event);
void calls_read_held(struct process *process, struct bytes fields);
void calls_read_gap(struct process *process, uint32_t journal);
void calls_finish(struct process *process, bool open_calls_are_real);
struct frame *innermost_frame(struct process *process, uint32_t thread);

/* call.c: a copy that owns its fields and has its site. */
void call_retain(const struct process *process, struct call *copy, const struct call *call);
void call_release(struct call *copy);

/* fault.c */
void fault_call_ends(struct process *process, struct call *call);

/* failure.c */
bool failure_is_new(const struct process *process, const struct call *call, const struct subject *subject);
void failure_add(struct process *process, const struct call *call, const struct subject *subject);
void failure_note_success(struct process *process, const struct call *call, const char *symbol);
void failures_finish(struct process *process);

/* refusal.c */
void refusal_read_limits(struct process *process, const struct event *event);
void refusal_read_full_folder(struct process *process, const struct event *event);
void refusal_read_circumstance(struct process *process, struct bytes fields);
void limits_read(struct limits *limits, struct bytes fields);
void refusal_call_ends(struct process *process, const struct thread *thread, const struct call *call,
                       const struct subject *subject);

/* image.c */
void image_read(struct process *process, struct bytes fields);
const struct image *image_find(const struct process *process, uint64_t id);

/* program.c */
void program_call_begins(struct process *process, struct frame *frame);
void program_call_ends(struct process *process, struct frame *frame, struct subject *subject);
void program_read_result(struct process *process, struct bytes fields);
struct build *program_build(const struct process *process, uint64_t handle);

/* build.c */
struct build *build_add(struct process *process, enum build_kind kind, const struct call *call);
void build_set_call(const struct process *process, struct build *build, const struct call *call);
void build_note_late_failure(struct build *build, const struct call *call);

/* file.c */
void file_read(struct process *process, const struct event *event);

/* surroundings.c */
void surroundings_read(struct process *process, struct bytes fields);

/* child.c */
void child_read_start(struct process *process, const struct event *event);
void child_read_end(struct process *process, const struct event *event);

/* registration.c */
void registration_read_fat_binary(struct process *process, struct bytes fields);
void registration_call_ends(struct process *process, struct frame *frame, struct subject *subject);

/* offload.c */
void offload_call_ends(struct process *process, const struct call *call);

/* kernel.c */
void kernel_read(struct process *process, const struct event *event);
void kernel_call_ends(struct process *process, struct frame *frame, struct subject *subject);

/* launch.c */
struct kernel_handle;
struct queue;
void launch_call_ends(struct process *process, struct thread *thread, struct frame *frame, struct subject *subject);
struct launch *launch_describe(const struct process *process, uint64_t number, const struct call *call,
                               const struct kernel_handle *handle);
struct flight *launch_runs(struct process *process, const struct call *call, const struct kernel_handle *handle,
                           struct queue *queue);

/* capture.c */
void capture_read_part(struct process *process, const struct event *event);
void capture_launch_ends(struct process *process, const struct call *call, struct queue *queue);

/* in_flight.c */
void in_flight_note(struct process *process, uint64_t reporter, uint64_t position); /* 0 at the end of the trace */

/* pending_fault.c */
void pending_fault_begins(struct process *process, const struct call *reporter);
void pending_fault_call_ends(struct process *process, const struct call *call); /* before it completes any launch */
bool pending_fault_overlaps(const struct process *process, const struct call *call);
void pending_fault_settle(struct process *process);

/* marks.c */
void marks_note_launch(struct process *process, struct queue *queue, struct flight *flight, const struct call *call);
void marks_read_progress(struct process *process, struct bytes fields);

/* graph.c */
struct graph;
struct kernel_state;
void graph_read(struct process *process, const struct event *event);
void graph_call_ends(struct process *process, struct thread *thread, const struct frame *frame);
bool graph_is_capturing(const struct graph *graph);
void graph_capture_launch(struct graph *graph, struct kernel_state *state, struct bytes fields);

/* memory.c. An address is looked up among OpenCL's handles or among addresses, and then in the host's mappings. */
struct allocation *memory_live(const struct process *process, uint64_t address, bool as_object);
const struct allocation *memory_when(const struct process *process, uint64_t address, bool as_object,
                                     uint64_t position);
void memory_add(struct process *process, struct allocation made);
void memory_remove(struct process *process, struct allocation *allocation, struct memory_event freed);

/* host_map.c */
void memory_read_address_map(struct process *process, struct bytes fields);

/* allocations.c */
struct memory_event memory_event_of(struct process *process, const struct call *call);
void memory_call_ends(struct process *process, const struct call *call, const struct subject *subject);
void memory_restate(struct process *process, const struct call *call, unsigned references);
void memory_drop_unconfirmed(struct process *process);

/* misuse.c */
struct misuse *misuse_add(struct process *process, enum misuse_kind kind, const struct call *call, const char *role,
                          uint64_t address, const struct allocation *target); /* NULL for a repeat */
bool misuse_check_returned(struct process *process, const struct call *call, uint64_t address);
void misuse_check_call(struct process *process, const struct call *call);

/* planted.c */
void planted_call_ends(struct process *process, const struct call *call);
void planted_forget(struct process *process, uint64_t address, uint64_t size);
bool planted_find_bad(const struct process *process, uint64_t address, uint64_t position, struct bad_pointer *found);

/* queue.c */
const struct device *current_device(struct process *process, const struct call *call);
struct queue *queue_of(struct process *process, const struct thread *thread, const struct frame *frame);
struct graph *queue_capture(const struct queue *queue); /* NULL unless its work is being captured */
void queues_release_launches(struct process *process);  /* at the end: a job has thousands of processes */
void queue_join_capture(struct queue *queue, struct graph *capture);
void queues_read_gap(struct process *process);
const struct context *current_context(struct process *process, const struct call *call); /* NULL if unknown */
bool context_ends_with(struct process *process, const struct context *context, const struct call *call);
bool waits_for_its_stream(const struct call *call); /* though it is not a wait, as a blocking read does */
void queue_call_ends(struct process *process, struct thread *thread, const struct frame *frame);

/* bundled.c */
void bundled_read(struct process *process, struct bytes fields);
