// Each part doubles or increments the same numbers through another part of CUDA, and the last prints one of them.
#include <cstdio>
#include <cstdlib>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(call)                                                                                                    \
    if (int status = (call))                                                                                           \
    std::printf("%s: %d\n", #call, status), std::exit(1)

constexpr int COUNT = 256;
constexpr size_t SIZE = COUNT * sizeof(int);

extern "C" __global__ void add(int *values, int amount)
{
    values[threadIdx.x] += amount;
}

extern "C" __global__ void twice(int *values)
{
    values[threadIdx.x] *= 2;
}

static void launch_forms(int *values, cudaStream_t stream)
{
    int amount = 1;
    void *arguments[] = {&values, &amount};
    add<<<1, COUNT>>>(values, amount);
    CHECK(cudaStreamSynchronize(cudaStreamPerThread));
    CHECK(cudaLaunchCooperativeKernel((void *)add, 1, COUNT, arguments, 0, stream));
    cudaLaunchConfig_t config = {dim3(1), dim3(COUNT), 0, stream, nullptr, 0};
    CHECK(cudaLaunchKernelEx(&config, add, values, amount));
}

// Two kernels, one of them on a stream that joins the capture, run three times.
static void captured_graph(int *values, cudaStream_t stream)
{
    cudaStream_t side;
    cudaEvent_t event;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamCreate(&side));
    CHECK(cudaEventCreate(&event));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    twice<<<1, COUNT, 0, stream>>>(values);
    CHECK(cudaEventRecord(event, stream));
    CHECK(cudaStreamWaitEvent(side, event));
    add<<<1, COUNT, 0, side>>>(values, 1);
    CHECK(cudaEventRecord(event, side));
    CHECK(cudaStreamWaitEvent(stream, event));
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph));
    for (int i = 0; i < 3; i++)
        CHECK(cudaGraphLaunch(executable, stream));
}

// One kernel, which is then swapped for another, and then turned off.
static void built_graph(int *values, cudaStream_t stream)
{
    int amount = 5;
    void *arguments[] = {&values, &amount};
    cudaKernelNodeParams kernel = {(void *)add, dim3(1), dim3(COUNT), 0, arguments, nullptr};
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaGraphExec_t executable;
    CHECK(cudaGraphCreate(&graph, 0));
    CHECK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &kernel));
    CHECK(cudaGraphInstantiate(&executable, graph));
    CHECK(cudaGraphLaunch(executable, stream));
    kernel.func = (void *)twice;
    CHECK(cudaGraphExecKernelNodeSetParams(executable, node, &kernel));
    CHECK(cudaGraphLaunch(executable, stream));
    CHECK(cudaGraphNodeSetEnabled(executable, node, 0));
    CHECK(cudaGraphLaunch(executable, stream));
}

static void pass_through(int *values, int *other, cudaStream_t stream)
{
    CHECK(cudaMemcpyAsync(other, values, SIZE, cudaMemcpyDefault, stream));
    add<<<1, COUNT, 0, stream>>>(other, 1);
    CHECK(cudaMemcpyAsync(values, other, SIZE, cudaMemcpyDefault, stream));
    CHECK(cudaStreamSynchronize(stream));
}

static void memory_kinds(int *values, cudaStream_t stream)
{
    int *managed, *pinned, *pooled, *registered = (int *)aligned_alloc(4096, 4096), *mapped;
    CHECK(cudaMallocManaged(&managed, SIZE));
    CHECK(cudaMallocHost(&pinned, SIZE));
    CHECK(cudaMallocAsync(&pooled, SIZE, stream));
    CHECK(cudaHostRegister(registered, SIZE, cudaHostRegisterMapped));
    CHECK(cudaHostGetDevicePointer(&mapped, registered, 0));
    int *all[] = {managed, pinned, pooled, mapped};
    for (int *other : all)
        pass_through(values, other, stream);
    CHECK(cudaFreeAsync(pooled, stream));
    CHECK(cudaFree(managed));
    CHECK(cudaFreeHost(pinned));
    CHECK(cudaHostUnregister(registered));
}

// The child is forked before CUDA starts, since a context does not survive a fork.
static int use_shared_memory(int from_parent)
{
    cudaIpcMemHandle_t handle;
    int *values;
    if (read(from_parent, &handle, sizeof handle) != sizeof handle)
        return 1;
    CHECK(cudaIpcOpenMemHandle((void **)&values, handle, cudaIpcMemLazyEnablePeerAccess));
    add<<<1, COUNT>>>(values, 1000);
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaIpcCloseMemHandle(values));
    return 0;
}

int main()
{
    int channel[2], *values, first;
    CHECK(pipe(channel));
    if (fork() == 0)
        return close(channel[1]) || use_shared_memory(channel[0]);

    cudaStream_t stream;
    CHECK(cudaMalloc(&values, SIZE));
    CHECK(cudaMemset(values, 0, SIZE));
    CHECK(cudaStreamCreate(&stream));
    launch_forms(values, stream);
    captured_graph(values, stream);
    built_graph(values, stream);
    memory_kinds(values, stream);

    cudaIpcMemHandle_t handle;
    CHECK(cudaIpcGetMemHandle(&handle, values));
    CHECK(write(channel[1], &handle, sizeof handle) != sizeof handle);
    wait(nullptr);
    CHECK(cudaMemcpy(&first, values, sizeof first, cudaMemcpyDeviceToHost));
    std::printf("%d\n", first);
}
