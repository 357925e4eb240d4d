#include "format/api/calls.h"

#include "base/bytes.h"

const struct call_table *const call_tables[] = {&opencl_calls,   &cuda_calls,    &hip_calls,
                                                &compiler_calls, &offload_calls, NULL};

enum {
    THREAD_STREAM_SUFFIX_LENGTH = 5
};

bool call_uses_thread_stream(const char *name)
{
    return ends_with(name, "_ptsz") || ends_with(name, "_ptds");
}

const struct call_info *call_find(const char *name)
{
    bool has_suffix = call_uses_thread_stream(name);
    size_t length = strlen(name) - (has_suffix ? THREAD_STREAM_SUFFIX_LENGTH : 0);
    for (const struct call_table *const *table = call_tables; *table; table++) {
        for (const struct call_info *row = (*table)->rows; row < (*table)->rows + (*table)->count; row++) {
            if (row->name[0] == name[0] && strncmp(row->name, name, length) == 0 && !row->name[length])
                return !has_suffix || row->traits & TRAIT_THREAD_STREAM ? row : NULL;
        }
    }
    return NULL;
}

int call_parameter_index(const struct call_info *info, enum field field)
{
    for (int i = 0; info->parameters[i].passing != PASS_END; i++) {
        if (info->parameters[i].field == field)
            return i;
    }
    return -1;
}
