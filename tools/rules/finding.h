/* What the rules and replay conclude. A list owns its findings and their strings, which are not yet escaped. */
#pragma once

#include "tools/rules/group.h"

/* The ids are part of the JSON output. docs/findings.md describes each. */
#define CAUSES(X)                                                                                                      \
    X(BUILD_ERROR, "build-error")                                                                                      \
    X(BUILD_INPUT_MISSING, "build-input-missing")                                                                      \
    X(BUILD_OPTION_INVALID, "build-option-invalid")                                                                    \
    X(CACHE_UNUSABLE, "cache-unusable")                                                                                \
    X(BAD_CACHED_BINARY, "bad-cached-binary")                                                                          \
    X(DRIVER_COMPANION_MISSING, "driver-companion-missing")                                                            \
    X(DRIVER_LIBRARY_NOT_FOUND, "driver-library-not-found")                                                            \
    X(C_RUNTIME_TOO_OLD, "c-runtime-too-old")                                                                          \
    X(TOOLCHAIN_NEWER_THAN_DRIVER, "toolchain-newer-than-driver")                                                      \
    X(GPU_ARCH_UNSUPPORTED, "gpu-arch-unsupported")                                                                    \
    X(DRIVER_LOAD_FAILED, "driver-load-failed")                                                                        \
    X(ICD_NOT_REGISTERED, "icd-not-registered")                                                                        \
    X(WRONG_LIBCUDA, "wrong-libcuda")                                                                                  \
    X(LIBRARY_SHADOWED, "library-shadowed")                                                                            \
    X(DEVICE_HIDDEN, "device-hidden")                                                                                  \
    X(KERNEL_DRIVER_NOT_READY, "kernel-driver-not-ready")                                                              \
    X(ACCESS_DENIED, "access-denied")                                                                                  \
    X(CONTEXT_MISUSE, "context-misuse")                                                                                \
    X(LAUNCH_OVER_LIMIT, "launch-over-limit")                                                                          \
    X(KERNEL_ARG_INVALID, "kernel-arg-invalid")                                                                        \
    X(KERNEL_NOT_FOUND, "kernel-not-found")                                                                            \
    X(DEVICE_GLOBAL_MISSING, "device-global-missing")                                                                  \
    X(HOST_POINTER_AS_DEVICE, "host-pointer-as-device")                                                                \
    X(DEVICE_POINTER_AS_HOST, "device-pointer-as-host")                                                                \
    X(STALE_DEVICE_POINTER, "stale-device-pointer")                                                                    \
    X(COPY_OUT_OF_BOUNDS, "copy-out-of-bounds")                                                                        \
    X(OUT_OF_MEMORY, "out-of-memory")                                                                                  \
    X(KERNEL_FAULT, "kernel-fault")                                                                                    \
    X(OFFLOAD_FELL_BACK, "offload-fell-back")                                                                          \
    X(DUPLICATE_RUNTIME, "duplicate-runtime")                                                                          \
    X(CRASH_IN_CALL, "crash-in-call")                                                                                  \
    X(PROGRAM_NOT_STARTED, "program-not-started")                                                                      \
    X(API_NOT_INSTALLED, "api-not-installed")                                                                          \
    X(WRONG_RESULT, "wrong-result")                                                                                    \
    X(CAPTURE_INCOMPLETE, "capture-incomplete")                                                                        \
    X(OUTPUT_DIFFERS, "output-differs")                                                                                \
    X(OUTPUT_VARIES, "output-varies")                                                                                  \
    X(ENVIRONMENT_DIFFERS, "environment-differs")                                                                      \
    X(UNEXPLAINED_FAILURE, "unexplained-failure")

enum cause {
#define X(symbol, id) CAUSE_##symbol,
    CAUSES(X)
#undef X
};

enum severity {
    SEVERITY_ERROR,   /* explains a failure from which the program did not recover */
    SEVERITY_WARNING, /* suspicious, or recovered from at a cost */
    SEVERITY_NOTE,    /* worth knowing, and harmless */
};

struct finding {
    enum cause cause;
    enum severity severity;
    char *title;
    ARRAY(char *) evidence; /* one line each */
    char *fix;              /* may be NULL */

    ARRAY(const struct launch *) candidates; /* for a fault, the likeliest first */
    bool is_undecided;                       /* nothing sets the first of those apart */

    const struct process *process; /* may be NULL */
    uint64_t position;             /* of the call that it is about, in that process */
    uint64_t time_ns;              /* when that call returned, or else began; UINT64_MAX without a call */
    uint64_t repeats;              /* equal findings that were folded into it */
    process_list processes;        /* once settled: `process`, and the others in which those were */
};

/* All zeros is an empty list. */
struct findings {
    ARRAY(struct finding *) list;
};

const char *cause_id(enum cause cause);
const char *severity_name(enum severity severity);

/* `process` and `call` say what it is about, and may be NULL. The result stays valid until findings_settle(). */
struct finding *finding_add(struct findings *findings, enum cause cause, enum severity severity,
                            const struct process *process, const struct call *call);

void finding_title(struct finding *finding, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Adds a line. One that is very long is shortened. */
void finding_evidence(struct finding *finding, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A second call adds to the first. */
void finding_fix(struct finding *finding, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Puts the findings in order (the most severe, then the earliest) and folds those that say the same. */
void findings_settle(struct findings *findings);

/* Takes back the finding that was added last. */
void findings_drop_last(struct findings *findings);

/* When it happened by its host's clock, in nanoseconds; the end of its process if it is about no call. */
uint64_t finding_wall_time(const struct finding *finding);

size_t findings_count(const struct findings *findings, enum severity severity);
void finding_free(struct finding *finding); /* one that is in no list */
void findings_free(struct findings *findings);
