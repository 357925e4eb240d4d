/* As a library, throws from its constructor. As a program, catches that around dlopen. */
#include <cstdio>
#include <dlfcn.h>
#include <stdexcept>

#ifdef PROGRAM
int main(int, char **arguments)
{
    /* dlopen is declared not to throw, which would let the compiler drop the handler. */
    void *(*volatile open)(const char *, int) = dlopen;
    try {
        open(arguments[1], RTLD_NOW);
    } catch (const std::exception &error) {
        std::printf("caught %s\n", error.what());
    }
    void *api = dlopen(arguments[2], RTLD_NOW);
    return reinterpret_cast<int (*)(unsigned)>(dlsym(api, "cuInit"))(0);
}
#else
__attribute__((constructor)) static void fail()
{
    throw std::runtime_error("from a constructor");
}
#endif
