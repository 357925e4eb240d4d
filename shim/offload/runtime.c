#include "shim/offload/runtime.h"

#include "shim/hook/objects.h"

bool is_namesake_of_offload_call(const char *name, const void *real)
{
    if (!starts_with(name, "acc_"))
        return false;
    const struct object *owner = object_at(real);
    return !owner || !object_defines(owner, "acc_get_num_devices") || !object_defines(owner, "acc_deviceptr");
}
