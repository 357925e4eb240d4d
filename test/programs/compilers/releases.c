/* A stand-in for the first and last nvJitLink of each major release: no plain names, and it refuses every option. */
#include <string.h>

#define EXPORTED(declaration)                                                                                          \
    __attribute__((visibility("default"))) declaration;                                                                \
    declaration

#define REFUSAL(release) "unrecognized option in release " #release

#define RELEASE(release)                                                                                               \
    EXPORTED(int __nvJitLinkCreate_##release(const char **link))                                                       \
    {                                                                                                                  \
        *link = REFUSAL(release);                                                                                      \
        return 1;                                                                                                      \
    }                                                                                                                  \
    EXPORTED(int __nvJitLinkGetErrorLogSize_##release(const char *link, size_t *size))                                 \
    {                                                                                                                  \
        *size = strlen(link) + 1;                                                                                      \
        return 0;                                                                                                      \
    }                                                                                                                  \
    EXPORTED(int __nvJitLinkGetErrorLog_##release(const char *link, char *log))                                        \
    {                                                                                                                  \
        memcpy(log, link, strlen(link) + 1);                                                                           \
        return 0;                                                                                                      \
    }

RELEASE(12_0)
RELEASE(12_9)
RELEASE(13_0)
RELEASE(13_9)
