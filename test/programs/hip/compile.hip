/* usage: compile SOURCE. Compiles it with hiprtc, and exits with 1 if that fails. */
#include <hip/hiprtc.h>

#include <fstream>
#include <iterator>
#include <string>

int main(int, char **words)
{
    std::ifstream file(words[1]);
    std::string source(std::istreambuf_iterator<char>(file), {});
    const char *options[] = {"--gpu-architecture=gfx90a"};
    hiprtcProgram program;
    size_t size = 0;
    hiprtcCreateProgram(&program, source.c_str(), "twice.hip", 0, nullptr, nullptr);
    if (hiprtcCompileProgram(program, 1, options) != HIPRTC_SUCCESS)
        return 1;
    hiprtcGetCodeSize(program, &size);
    return size == 0 || hiprtcGetCode(program, &std::string(size, 0)[0]) != HIPRTC_SUCCESS;
}
