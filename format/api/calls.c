#include "format/api/calls.h"

#include "base/bytes.h"

const struct call_table *const call_tables[] = {&opencl_calls,   &cuda_calls,    &hip_calls,
                                                &compiler_calls, &offload_calls, NULL};

const char *const call_suffixes[] = {"", "_ptsz", "_ptds", "_spt", NULL};

const char *call_suffix(const char *name)
{
    for (const char *const *suffix = call_suffixes + 1; *suffix; suffix++) {
        if (ends_with(name, *suffix))
            return *suffix;
    }
    return call_suffixes[0];
}

bool call_uses_thread_stream(const char *name)
{
    return *call_suffix(name);
}

/* ROCm 5 gives these two C++ linkage. */
static const char *plain_name(const char *name)
{
#define LAUNCH_TYPES "P18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_"
    if (strcmp(name, MANGLED_CALL_PREFIX "ExtModuleLaunchKernel" LAUNCH_TYPES "j") == 0)
        return "hipExtModuleLaunchKernel";
    if (strcmp(name, MANGLED_CALL_PREFIX "HccModuleLaunchKernel" LAUNCH_TYPES) == 0)
        return "hipHccModuleLaunchKernel";
    return name;
}

const struct call_info *call_find(const char *name)
{
    name = plain_name(name);
    bool has_suffix = call_uses_thread_stream(name);
    size_t length = strlen(name) - strlen(call_suffix(name));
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
