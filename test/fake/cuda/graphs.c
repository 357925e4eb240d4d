/* Capture on a created stream. A graph knows only how many nodes it has, and whether one of them faults. */
#include "base/map.h"
#include "driver.h"

struct CUgraph_st {
    size_t node_count;
    bool faults, is_global, is_spoilt;
};

static struct map captures; /* by stream */
static __thread CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

bool capture_takes(CUstream stream, bool faults)
{
    CUgraph graph = map_get(&captures, (uintptr_t)stream);
    if (graph) {
        graph->node_count++;
        graph->faults |= faults;
    }
    return graph;
}

CUresult capture_check_unsafe_call(void)
{
    CUresult result = CUDA_SUCCESS;
    map_each (entry, &captures) {
        CUgraph graph = entry->value;
        if (graph->is_global && thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL) {
            graph->is_spoilt = true;
            result = CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
        }
    }
    return result;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    ENTER(NEED_INIT);
    REQUIRE_VALUE(mode);
    CUstreamCaptureMode earlier = thread_mode;
    thread_mode = *mode;
    *mode = earlier;
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode mode)
{
    ENTER(NEED_SOUND_CONTEXT);
    PROCEED(handle_check(stream, HANDLE_STREAM));
    REQUIRE(!map_get(&captures, (uintptr_t)stream), CUDA_ERROR_ILLEGAL_STATE);
    CUgraph graph = handle_create(HANDLE_GRAPH, sizeof *graph);
    graph->is_global = mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
    map_put(&captures, (uintptr_t)stream, graph);
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status)
{
    ENTER(NEED_SOUND_CONTEXT);
    PROCEED(stream_check(stream));
    REQUIRE_VALUE(status);
    *status = map_get(&captures, (uintptr_t)stream) ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph)
{
    ENTER(NEED_SOUND_CONTEXT);
    REQUIRE_VALUE(graph);
    *graph = map_remove(&captures, (uintptr_t)stream);
    REQUIRE(*graph, CUDA_ERROR_ILLEGAL_STATE);
    REQUIRE(!(*graph)->is_spoilt, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    return CUDA_SUCCESS;
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    ENTER(NEED_INIT);
    REQUIRE_VALUE(handle_kind_of(graph) == HANDLE_GRAPH && count);
    REQUIRE(!nodes, CUDA_ERROR_NOT_SUPPORTED);
    *count = graph->node_count;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph, unsigned long long flags)
{
    (void)flags;
    ENTER(NEED_SOUND_CONTEXT);
    REQUIRE_VALUE(handle_kind_of(graph) == HANDLE_GRAPH && executable);
    *executable = (CUgraphExec)graph;
    return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream)
{
    ENTER(NEED_SOUND_CONTEXT);
    REQUIRE_VALUE(handle_kind_of(executable) == HANDLE_GRAPH);
    PROCEED(stream_check(stream));
    context_queue_launch(((CUgraph)executable)->faults);
    return CUDA_SUCCESS;
}
