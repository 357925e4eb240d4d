/* usage: scenarios NAME MODULE. Each is a small HIP program, which exits with 1 at the first failure that it checks. */
#include <sys/wait.h>
#include <unistd.h>

#include <map>

#include "steps.h"

static void healthy()
{
    float host[COUNT] = {}, *values = allocate(), *pinned, *managed, *global;
    hipStream_t stream;
    hipEvent_t event;
    CHECK(hipHostMalloc((void **)&pinned, 1024, 0));
    CHECK(hipMallocManaged((void **)&managed, 2048, hipMemAttachGlobal));
    CHECK(hipStreamCreate(&stream));
    CHECK(hipEventCreate(&event));
    CHECK(hipMemcpy(values, host, sizeof host, hipMemcpyHostToDevice));
    CHECK(hipMemcpyToSymbol(HIP_SYMBOL(offset), host, sizeof(float)));
    CHECK(hipGetSymbolAddress((void **)&global, (const void *)&offset));
    for (float *memory : {values, pinned, managed})
        scale<<<1, COUNT, 0, stream>>>(COUNT, memory, 2);
    fill<<<1, 1>>>(global, 1.0f);
    CHECK(hipGetLastError());
    CHECK(hipEventRecord(event, stream));
    CHECK(hipEventSynchronize(event));
    CHECK(hipMemcpy(host, values, sizeof host, hipMemcpyDeviceToHost));
    CHECK(hipFree(managed));
}

static void launch_forms()
{
    Arguments arguments;
    dim3 grid(2, 3, 4), block(5, 6, 7);
    hipStream_t stream;
    hipModule_t module;
    hipFunction_t function;
    CHECK(hipStreamCreate(&stream));
    CHECK(hipModuleLoadData(&module, module_bytes().data()));
    CHECK(hipModuleGetFunction(&function, module, "scale"));
    scale<<<grid, block, 16, stream>>>(arguments.count, arguments.values, arguments.factor);
    CHECK(hipLaunchKernel_spt((void *)scale, grid, block, arguments.list, 16, stream));
    CHECK(hipLaunchCooperativeKernel((const void *)scale, grid, block, arguments.list, 16, stream));
    CHECK(hipExtLaunchKernel((void *)scale, grid, block, arguments.list, 16, stream, nullptr, nullptr, 1));
    CHECK(hipModuleLaunchKernel(function, 2, 3, 4, 5, 6, 7, 16, stream, arguments.list, nullptr));
    CHECK(hipModuleLaunchKernel(function, 2, 3, 4, 5, 6, 7, 16, stream, nullptr, arguments.extra));
    CHECK(hipExtModuleLaunchKernel(function, 9, 18, 22, 5, 6, 7, 16, stream, nullptr, arguments.extra, nullptr, nullptr,
                                   1));

    struct {
        dim3 grid, block;
        size_t shared;
        void *stream, *attributes;
        unsigned attribute_count;
    } configuration = {grid, block, 16, stream, nullptr, 0};
    auto find = FIND(hipGetProcAddress, int (*)(const char *, void *, int, uint64_t, void *));
    int (*with_configuration)(void *, void *, void **), (*get_properties)(void *, int);
    int (*cooperatively)(void *, int, int, int, int, int, int, int, void *, void **);
    CHECK(find("hipLaunchKernelExC", &with_configuration, 700, 0, nullptr));
    CHECK(find("hipModuleLaunchCooperativeKernel", &cooperatively, 700, 0, nullptr));
    CHECK(find("hipGetDeviceProperties", &get_properties, 700, 0, nullptr));
    CHECK(with_configuration(&configuration, (void *)scale, arguments.list));
    CHECK(cooperatively(function, 2, 3, 4, 5, 6, 7, 16, stream, arguments.list));
    CHECK(get_properties(&std::string(4096, 0)[0], 0));
    CHECK(hipStreamSynchronize(stream));
}

static void launch()
{
    scale<<<1, COUNT>>>(0, nullptr, 2);
    CHECK(hipGetLastError());
    CHECK(hipDeviceSynchronize());
}

static void launch_on_second_device()
{
    CHECK(hipSetDevice(1));
    launch();
}

static void copy_to_global()
{
    float value = 1;
    allocate();
    CHECK(hipMemcpyToSymbol(HIP_SYMBOL(offset), &value, sizeof value));
}

static void query_kernel()
{
    hipFuncAttributes attributes;
    allocate();
    CHECK(hipFuncGetAttributes(&attributes, (const void *)scale));
}

static hipModule_t load_module()
{
    hipModule_t module;
    SHOW(hipModuleLoad(&module, module_path));
    CHECK(hipGetLastError());
    return module;
}

static void missing_global()
{
    hipDeviceptr_t address;
    size_t size;
    CHECK(hipModuleGetGlobal(&address, &size, load_module(), "bias"));
}

static void host_symbol()
{
    static float on_host;
    CHECK(hipMemcpyToSymbol(HIP_SYMBOL(on_host), &on_host, sizeof on_host));
}

static void host_pointer()
{
    float *values = allocate(), *host = (float *)calloc(COUNT, sizeof *host);
    scale<<<1, COUNT>>>(COUNT, host, 2);
    fill<<<1, COUNT>>>(values, 1.0f);
    CHECK(hipGetLastError());
    SHOW(hipDeviceSynchronize());
    CHECK(hipMemcpy(host, values, COUNT * sizeof *host, hipMemcpyDeviceToHost));
}

static void graph()
{
    float *values = allocate();
    hipStream_t stream;
    hipGraph_t captured;
    hipGraphExec_t executable;
    CHECK(hipStreamCreate(&stream));
    CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    fill<<<1, COUNT, 0, stream>>>(values, 1.0f);
    scale<<<1, COUNT, 0, stream>>>(COUNT, values, 2);
    CHECK(hipStreamEndCapture(stream, &captured));
    CHECK(hipGraphInstantiateWithFlags(&executable, captured, 0));
    for (int round = 0; round < 3; round++)
        CHECK(hipGraphLaunch(executable, stream));
    CHECK(hipStreamSynchronize(stream));
}

static void null_arguments()
{
    hipModule_t module;
    hipFunction_t function;
    void *missing[3] = {};
    SHOW(hipMalloc(nullptr, 8));
    SHOW(hipGetDeviceCount(nullptr));
    SHOW(hipGetDeviceProperties(nullptr, 0));
    SHOW(hipMemcpy(nullptr, nullptr, 8, hipMemcpyDefault));
    SHOW(hipGetSymbolAddress(nullptr, (const void *)nullptr));
    SHOW(hipModuleLoad(&module, nullptr));
    SHOW(hipModuleLoadData(nullptr, nullptr));
    SHOW(hipModuleGetFunction(&function, nullptr, nullptr));
    SHOW(hipLaunchKernel(nullptr, 1, 1, nullptr, 0, nullptr));
    SHOW(hipLaunchKernel((void *)scale, 1, 1, nullptr, 0, nullptr));
    SHOW(hipLaunchKernel((void *)scale, 1, 1, missing, 0, nullptr));
    SHOW(hipExtModuleLaunchKernel(nullptr, 1, 1, 1, 0, 0, 0, 0, nullptr, nullptr, nullptr));
    SHOW(hipStreamCreate(nullptr));
}

static void probe()
{
    int count = 0;
    SHOW(hipGetDeviceCount(&count));
}

static void forked()
{
    if (fork() == 0)
        launch();
    else
        wait(nullptr);
}

/* As a large library does, when it is loaded, used a little, unloaded, and then replaced at the same addresses. */
static void large_library()
{
    auto add_binary = FIND(__hipRegisterFatBinary, void *(*)(const void *));
    auto add_kernel = FIND(__hipRegisterFunction, void (*)(void *, void *, const char *, const char *, unsigned, void *,
                                                           void *, void *, void *, void *));
    static char stubs[20000];
    std::string bundle = module_bytes();
    Arguments arguments;
    for (const char *name : {"scale", "absent"}) {
        void *binary = add_binary(bundle.data());
        for (char &stub : stubs)
            add_kernel(binary, &stub, name, name, -1, nullptr, nullptr, nullptr, nullptr, nullptr);
        SHOW(hipLaunchKernel(&stubs[7], 1, COUNT, arguments.list, 0, nullptr));
        FIND(__hipUnregisterFatBinary, void (*)(void *))(binary);
    }
}

int main(int, char **words)
{
#define SCENARIO(name)                                                                                                 \
    {                                                                                                                  \
#name, [] { name(); }                                                                                          \
    }
    const std::map<std::string, void (*)()> scenarios = {
        SCENARIO(healthy),        SCENARIO(launch_forms), SCENARIO(launch),        SCENARIO(launch_on_second_device),
        SCENARIO(copy_to_global), SCENARIO(query_kernel), SCENARIO(load_module),   SCENARIO(missing_global),
        SCENARIO(host_symbol),    SCENARIO(host_pointer), SCENARIO(graph),         SCENARIO(null_arguments),
        SCENARIO(probe),          SCENARIO(forked),       SCENARIO(large_library),
    };
    setbuf(stdout, nullptr);
    puts("main begins");
    module_path = words[2];
    scenarios.at(words[1])();
}
