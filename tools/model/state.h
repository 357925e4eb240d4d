/* The live state from which a process's model is made, and the steps that make it. Private to this folder. */
#pragma once

#include "base/map.h"
#include "tools/model/model.h"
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

struct process_state {
    struct stream *stream;
    struct merge *merge;
    const struct model_observer *observer;
    uint64_t position;
    bool has_faulted, has_failed[ACTION_COUNT];

    struct thread *last_thread;
    struct map threads, definitions, blobs, images, loads;
    struct map programs, builds_by_id, builds_by_output, children, registrations;
    struct map kernel_handles, kernels_by_name, host_pointers;
    struct map failures, successes;
    struct map contexts, queues, events, graphs;
    struct map labels, build_files;
    struct map objects;           /* OpenCL's buffers, images and samplers */
    void *allocations, *mappings; /* trees of address ranges */
};

/* blob.c */
void blob_add_part(struct process *process, const struct event *event);
const struct blob *blob_of(const struct process *process, struct value value); /* NULL unless bytes or a blob */
struct bytes value_bytes(const struct process *process, struct value value);
char *value_string(const struct process *process, struct value value); /* NULL unless bytes or a blob */
char *field_string(const struct process *process, struct bytes fields, enum field field);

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
void calls_read_gap(struct process *process, uint32_t journal);
void calls_finish(struct process *process, bool open_calls_are_real);
struct frame *innermost_frame(struct process *process, uint32_t thread);

/* call.c: a copy that owns its fields and has its site. */
void call_retain(const struct process *process, struct call *copy, const struct call *call);
void call_release(struct call *copy);

/* failure.c */
bool failure_is_new(const struct process *process, const struct call *call, const struct subject *subject);
void failure_add(struct process *process, const struct call *call, const struct subject *subject);
void failure_note_success(struct process *process, const struct call *call, const char *symbol);
void failures_finish(struct process *process);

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

/* child.c */
void child_read_start(struct process *process, const struct event *event);
void child_read_end(struct process *process, const struct event *event);

/* registration.c */
void registration_read_fat_binary(struct process *process, struct bytes fields);
void registration_call_ends(struct process *process, struct frame *frame, struct subject *subject);

/* kernel.c */
void kernel_read(struct process *process, const struct event *event);
void kernel_call_ends(struct process *process, struct frame *frame, struct subject *subject);

/* launch.c */
struct kernel_handle;
struct queue;
void launch_call_ends(struct process *process, struct thread *thread, struct frame *frame, struct subject *subject);
void launch_runs(struct process *process, const struct call *call, const struct kernel_handle *handle,
                 struct queue *queue);
void launches_finish(struct process *process);

/* graph.c */
struct graph;
struct kernel_state;
void graph_read(struct process *process, const struct event *event);
void graph_call_ends(struct process *process, struct thread *thread, const struct frame *frame);
bool graph_is_capturing(const struct graph *graph);
void graph_capture_launch(struct graph *graph, struct kernel_state *state, struct bytes fields);

/* memory.c */
void memory_read_address_map(struct process *process, struct bytes fields);
void memory_call_ends(struct process *process, const struct call *call);
const struct allocation *memory_object(const struct process *process, uint64_t handle);
const struct allocation *memory_at(const struct process *process, uint64_t address);

/* queue.c */
const struct device *current_device(struct process *process, const struct call *call);
struct queue *queue_of(struct process *process, const struct thread *thread, const struct frame *frame);
struct graph *queue_capture(const struct queue *queue); /* NULL unless its work is being captured */
void queue_join_capture(struct queue *queue, struct graph *capture);
bool queue_has_completed(const struct queue *queue, uint64_t position);
void queue_call_ends(struct process *process, struct thread *thread, const struct frame *frame);
