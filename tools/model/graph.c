/* Stream captures and executable graphs: launches that are noted at one time, and run at others. */
#include "tools/model/kernel.h"
#include "tools/support/text.h"

struct graph_kernel {
    struct kernel_state *state;
    struct bytes fields; /* those of a launch; owned */
};

struct graph_node {
    bool is_disabled;
    ARRAY(struct graph_kernel) kernels;
};

struct graph {
    bool is_capturing, is_described;
    ARRAY(struct graph_node *) nodes;
    struct map by_handle;
};

static void empty_node(struct graph_node *node)
{
    array_each (kernel, &node->kernels)
        free((void *)kernel->fields.data);
    array_free(&node->kernels);
}

static void empty_graph(struct graph *graph)
{
    array_each (node, &graph->nodes) {
        empty_node(*node);
        free(*node);
    }
    array_free(&graph->nodes);
    map_free(&graph->by_handle);
}

static struct graph_node *node_of(struct graph *graph, uint64_t handle)
{
    struct graph_node *node = map_get(&graph->by_handle, handle);
    if (!node)
        map_put(&graph->by_handle, handle, node = *array_push(&graph->nodes) = allocate_zeroed(sizeof *node));
    return node;
}

static void add_kernel(struct graph_node *node, struct kernel_state *state, struct bytes fields)
{
    *array_push(&node->kernels) = (struct graph_kernel){state, {(const uint8_t *)string_copy(fields), fields.size}};
}

static struct graph *graph_of(struct process *process, uint64_t handle)
{
    struct graph *graph = map_get(&process->state->graphs, handle);
    if (!graph)
        map_put(&process->state->graphs, handle, graph = allocate_zeroed(sizeof *graph));
    return graph;
}

static void add_all(struct graph *to, const struct graph *from)
{
    array_each (node, &from->nodes) {
        array_each (kernel, &(*node)->kernels)
            add_kernel(node_of(to, 0), kernel->state, kernel->fields);
    }
}

void graph_read(struct process *process, const struct event *event)
{
    const struct frame *frame = innermost_frame(process, event->thread);
    struct graph *graph = graph_of(process, record_number(event->fields, FIELD_EXECUTABLE));
    uint64_t node = record_number(event->fields, FIELD_NODE), kernel = record_number(event->fields, FIELD_KERNEL);
    graph->is_described = true;
    if (kernel)
        add_kernel(node_of(graph, node), kernel_handle_of(process, frame ? frame->call.api : API_NONE, kernel)->state,
                   event->fields);
    else if (node)
        empty_node(node_of(graph, node));
    else
        empty_graph(graph);
}

bool graph_is_capturing(const struct graph *graph)
{
    return graph && graph->is_capturing;
}

void graph_capture_launch(struct graph *graph, struct kernel_state *state, struct bytes fields)
{
    add_kernel(node_of(graph, 0), state, fields);
}

static void end_capture(struct process *process, struct queue *queue, uint64_t handle)
{
    struct graph *capture = queue_capture(queue);
    if (!capture)
        return;
    struct graph *graph = graph_of(process, handle);
    empty_graph(graph);
    add_all(graph, capture);
    /* The streams that joined the capture still point here. */
    empty_graph(capture);
    capture->is_capturing = false;
}

/* Where the shim could not ask the driver for a graph's kernels, those that were captured stand in. */
static void take_captured_kernels(struct process *process, uint64_t executable_handle, uint64_t graph_handle)
{
    struct graph *executable = graph_of(process, executable_handle);
    if (executable->is_described || !graph_handle || graph_handle == executable_handle)
        return;
    empty_graph(executable);
    add_all(executable, graph_of(process, graph_handle));
}

static void launch_graph(struct process *process, const struct graph *graph, const struct call *call,
                         struct queue *queue)
{
    if (queue_capture(queue)) {
        add_all(queue_capture(queue), graph);
        return;
    }
    array_each (node, &graph->nodes) {
        array_each (kernel, &(*node)->kernels) {
            struct call launch = *call;
            launch.inputs = kernel->fields;
            launch.kernel_name = kernel->state->kernel.name;
            if (!(*node)->is_disabled)
                marks_note_launch(process, queue,
                                  launch_runs(process, &launch, &(struct kernel_handle){.state = kernel->state}, queue),
                                  call);
        }
    }
}

void graph_call_ends(struct process *process, struct thread *thread, const struct frame *frame)
{
    const struct call *call = &frame->call;
    uint64_t executable =
        record_number(call->action == ACTION_INSTANTIATE_GRAPH ? call->outputs : call->inputs, FIELD_EXECUTABLE);
    /* A capture that was spoilt ends too, with an error. */
    if (call->action == ACTION_END_CAPTURE && call->returned)
        end_capture(process, queue_of(process, thread, frame), record_number(call->outputs, FIELD_GRAPH));
    if (call->returned ? call->failed : !pending_fault_overlaps(process, call))
        return;

    struct graph *graph;
    switch (call->action) {
    case ACTION_BEGIN_CAPTURE:
        graph = allocate_zeroed(sizeof *graph);
        graph->is_capturing = true;
        queue_join_capture(queue_of(process, thread, frame), graph);
        break;
    case ACTION_INSTANTIATE_GRAPH:
    case ACTION_UPDATE_GRAPH:
        take_captured_kernels(process, executable, record_number(call->inputs, FIELD_GRAPH));
        break;
    case ACTION_ENABLE_GRAPH_NODE:
        node_of(graph_of(process, executable), record_number(call->inputs, FIELD_NODE))->is_disabled =
            !record_number(call->inputs, FIELD_VALUE);
        break;
    case ACTION_LAUNCH_GRAPH:
        launch_graph(process, graph_of(process, executable), call, queue_of(process, thread, frame));
        break;
    case ACTION_DESTROY_GRAPH:
        if ((graph = map_remove(&process->state->graphs, executable)))
            empty_graph(graph);
        free(graph);
        break;
    default:
        break;
    }
}

bool call_each_kernel(const struct process *process, const struct call *call,
                      bool (*visit)(void *context, const char *name), void *context)
{
    if (call->kernel_name)
        return visit(context, call->kernel_name);
    const struct graph *graph = call->action == ACTION_LAUNCH_GRAPH
                                    ? map_get(&process->state->graphs, record_number(call->inputs, FIELD_EXECUTABLE))
                                    : NULL;
    for (size_t i = 0; graph && i < graph->nodes.count; i++) {
        array_each (kernel, &graph->nodes.items[i]->kernels) {
            if (!graph->nodes.items[i]->is_disabled && visit(context, kernel->state->kernel.name))
                return true;
        }
    }
    return false;
}
