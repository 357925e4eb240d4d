/*
 * The kernels of an executable graph. The driver is asked for them when the graph is instantiated or updated, which
 * serves a captured graph and one that was built node by node alike.
 */
#include "shim/call/launch_arguments.h"
#include "shim/cuda/cuda.h"
#include "shim/host/peek.h"
#include "shim/record/recorder.h"

enum {
    DEEPEST_CHILD = 8
};

struct walk {
    const struct call *call;
    uintptr_t executable;
    uint8_t *buffer;
    __typeof__(&cuGraphGetNodes) get_nodes;
    __typeof__(&cuGraphNodeGetType) get_type;
    __typeof__(&cuGraphKernelNodeGetParams_v2) get_kernel;
    __typeof__(&cuGraphChildGraphNodeGetGraph) get_child;
};

static struct record_writer begin(const struct walk *walk, CUgraphNode node)
{
    struct record_writer record = record_begin(RECORD_GRAPH, walk->buffer, MAX_RECORD_SIZE);
    record_put_number(&record, FIELD_EXECUTABLE, walk->executable);
    record_put_number(&record, FIELD_NODE, (uintptr_t)node);
    return record;
}

static void finish(const struct walk *walk, const struct record_writer *record)
{
    recorder_write(record, walk->call->binding->info->policy == POLICY_KEPT ? RETAIN_KEPT : RETAIN_ROUTINE);
}

/* A node may have both kinds of handle. The one that a recorded look-up gave leads to the kernel's build. */
static void record_kernel(const struct walk *walk, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS_v2 *kernel)
{
    bool uses_function =
        kernel->func && (kernels_find((uintptr_t)kernel->func) || !kernels_find((uintptr_t)kernel->kern));
    uintptr_t handle = uses_function ? (uintptr_t)kernel->func : (uintptr_t)kernel->kern;
    const struct kernel *known = cuda_find_kernel(walk->call, handle);
    struct record_writer record = begin(walk, node);
    record_put_number(&record, FIELD_KERNEL, handle);
    cuda_put_triple(&record, FIELD_GRID, kernel->gridDimX, kernel->gridDimY, kernel->gridDimZ);
    cuda_put_triple(&record, FIELD_BLOCK, kernel->blockDimX, kernel->blockDimY, kernel->blockDimZ);
    record_put_number(&record, FIELD_SHARED, kernel->sharedMemBytes);
    launch_arguments_note(
        launch_arguments_record(&record, known, (uintptr_t)kernel->kernelParams, (uintptr_t)kernel->extra));
    finish(walk, &record);
}

/* A child graph's kernels go under its node in the top graph, by which an update names them. */
static void record_graph(const struct walk *walk, CUgraph graph, CUgraphNode top_node,
                         unsigned depth) // NOLINT(misc-no-recursion)
{
    size_t count = 0;
    if (depth > DEEPEST_CHILD || walk->get_nodes(graph, NULL, &count) != CUDA_SUCCESS || !count)
        return;
    CUgraphNode *nodes = calloc(count, sizeof(CUgraphNode));
    if (!nodes || walk->get_nodes(graph, nodes, &count) != CUDA_SUCCESS)
        count = 0;
    for (size_t i = 0; i < count; i++) {
        CUgraphNodeType type;
        CUDA_KERNEL_NODE_PARAMS_v2 kernel = {0};
        CUgraph child;
        if (walk->get_type(nodes[i], &type) != CUDA_SUCCESS)
            continue;
        if (type == CU_GRAPH_NODE_TYPE_KERNEL && walk->get_kernel(nodes[i], &kernel) == CUDA_SUCCESS)
            record_kernel(walk, top_node ? top_node : nodes[i], &kernel);
        else if (type == CU_GRAPH_NODE_TYPE_GRAPH && walk->get_child(nodes[i], &child) == CUDA_SUCCESS)
            record_graph(walk, child, top_node ? top_node : nodes[i], depth + 1);
    }
    free(nodes);
}

void cuda_graph_changed(struct call *call)
{
    uintptr_t made = call_output(call, FIELD_EXECUTABLE);
    CUgraph graph = (CUgraph)call_argument(call, FIELD_GRAPH);
    CUgraphNode node = (CUgraphNode)call_argument(call, FIELD_NODE);
    struct walk walk = {.call = call, .executable = made ? made : call_argument(call, FIELD_EXECUTABLE)};
    if (graph) {
        walk.get_nodes = SIBLING(call, cuGraphGetNodes);
        walk.get_type = SIBLING(call, cuGraphNodeGetType);
        walk.get_kernel = SIBLING(call, cuGraphKernelNodeGetParams_v2);
        walk.get_child = SIBLING(call, cuGraphChildGraphNodeGetGraph);
    }
    bool can_walk = walk.get_nodes && walk.get_type && walk.get_kernel && walk.get_child;
    if (call->failed || (graph && !can_walk) || !(walk.buffer = malloc(MAX_RECORD_SIZE)))
        return;

    /* A record without a kernel empties the node, or the whole graph. */
    struct record_writer emptying = begin(&walk, node);
    finish(&walk, &emptying);
    CUDA_KERNEL_NODE_PARAMS_v2 kernel;
    if (graph)
        record_graph(&walk, graph, node, 0);
    else if (peek(&kernel, call_argument(call, FIELD_CONFIGURATION), sizeof kernel))
        record_kernel(&walk, node, &kernel);
    free(walk.buffer);
}
