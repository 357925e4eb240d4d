/* usage: runtime NAME. One mistake through the CUDA runtime, which may refuse it before the driver sees it. */
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

__global__ void idle()
{
}

int main(int, char **words)
{
    auto is = [words](const char *name) { return strcmp(words[1], name) == 0; };
    cudaFree(nullptr);
    int status;
    if (is("fork") && fork())
        return wait(&status) < 0 || status;
    idle<<<dim3(is("empty") ? 0 : 1, is("grid") ? 70000 : 1), is("block") ? 2048 : 32, is("shared") ? 65536 : 0>>>();
    return cudaGetLastError() != cudaSuccess;
}
