/* The headers of runtime/, which are built into the tool as they are and copied into each program's folder. */
#include "tools/emit/dialect.h"
#include "tools/support/embed.h"

#define HEADERS(X)                                                                                                     \
    X(support)                                                                                                         \
    X(regions)                                                                                                         \
    X(opencl_support)                                                                                                  \
    X(opencl_memory)                                                                                                   \
    X(cuda_support)                                                                                                    \
    X(cuda_memory)                                                                                                     \
    X(hip_support)                                                                                                     \
    X(hip_memory)                                                                                                      \
    X(nvrtc_support)                                                                                                   \
    X(hiprtc_support)                                                                                                  \
    X(nvjitlink_support)

#define X(name) EMBED(runtime_##name, "tools/emit/runtime/" #name ".h");
HEADERS(X)
#undef X

static const struct header {
    const char *name, *text;
} headers[] = {
#define X(name) {#name ".h", runtime_##name},
    HEADERS(X)
#undef X
};

static void choose(const char *text, bool *chosen)
{
    for (size_t index = 0; index < COUNT_OF(headers); index++) {
        if (!chosen[index] && strstr(text, phrase("#include \"%s\"", headers[index].name))) {
            chosen[index] = true;
            choose(headers[index].text, chosen);
        }
    }
}

void support_add(struct emission *emission, const char *header)
{
    bool chosen[COUNT_OF(headers)] = {false};
    choose(phrase("#include \"%s\"", header), chosen);
    for (size_t index = 0; index < COUNT_OF(headers); index++)
        if (chosen[index])
            emission_file(emission, phrase("support/%s", headers[index].name), string_format("%s", headers[index].text),
                          strlen(headers[index].text));
    code_line(emission, "#include \"support/%s\"", header);
}
