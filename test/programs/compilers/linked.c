/* Compiles two sources with NVRTC and joins them with nvJitLink, through the import table. */
#include <nvJitLink.h>
#include <nvrtc.h>
#include <stdio.h>

#define MUST(call) exit_on_failure(#call, (int)(call))

static void exit_on_failure(const char *call, int status)
{
    if (status == 0)
        return;
    printf("%s: %d\n", call, status);
    exit(1);
}

static void add_source(nvJitLinkHandle link, const char *name, const char *source)
{
    const char *options[] = {"-dlto", "-rdc=true", "-arch=sm_80"};
    nvrtcProgram program;
    size_t size;
    MUST(nvrtcCreateProgram(&program, source, name, 0, NULL, NULL));
    MUST(nvrtcCompileProgram(program, 3, options));
    MUST(nvrtcGetLTOIRSize(program, &size));
    char *code = malloc(size);
    MUST(nvrtcGetLTOIR(program, code));
    MUST(nvrtcDestroyProgram(&program));
    MUST(nvJitLinkAddData(link, NVJITLINK_INPUT_LTOIR, code, size, name));
    free(code);
}

int main(void)
{
    const char *options[] = {"-lto", "-arch=sm_80"};
    nvJitLinkHandle link;
    size_t size;
    MUST(nvJitLinkCreate(&link, 2, options));
    add_source(link, "twice.cu", "__device__ int twice(int value) { return 2 * value; }");
    add_source(link, "apply.cu", "__device__ int twice(int); __global__ void apply(int *at) { *at = twice(*at); }");
    MUST(nvJitLinkComplete(link));
    MUST(nvJitLinkGetLinkedCubinSize(link, &size));
    char *cubin = malloc(size);
    MUST(nvJitLinkGetLinkedCubin(link, cubin));
    MUST(nvJitLinkDestroy(&link));
    printf("%zu\n", size);
    free(cubin);
    return 0;
}
