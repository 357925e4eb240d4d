#include "tools/replay/origin.h"

#include "tools/rules/binary_state.h"

const struct blob *origin_ptx(const struct build *origin)
{
    const struct blob *code = origin->inputs.count == 1 ? build_input_blob(origin->inputs.items) : NULL;
    return code && blob_is_whole(code) && image_kind_of(blob_bytes(code)) == IMAGE_PTX ? code : NULL;
}

static const struct build *opencl_origin(const struct model *model, const struct process *process,
                                         const struct build *build)
{
    const struct build_input *binary = build_input_of(build, INPUT_BINARY);
    if (build->kind != BUILD_PROGRAM || !binary)
        return NULL;
    struct binary_origin origin = binary_origin_of(model, process, build, blob_bytes(binary->blob));
    return origin.likeness == LIKENESS_EQUAL && origin.build->call.api == API_OPENCL ? origin.build : NULL;
}

const struct build *origin_of(const struct model *model, const struct process *process, const struct build *build)
{
    if (build->call.api == API_OPENCL)
        return opencl_origin(model, process, build);
    if ((build->kind != BUILD_MODULE && build->kind != BUILD_LIBRARY) || build->parts.count != 1)
        return NULL;
    const struct build *maker = build->parts.items[0];
    enum api compiler = build->call.api == API_HIP ? API_HIPRTC : API_NVRTC;
    if (maker->call.api == compiler && maker->kind == BUILD_COMPILE)
        return maker;
    bool is_drivers_link = maker->call.api == API_CUDA && maker->kind == BUILD_LINK;
    return build->call.api == API_CUDA && (is_drivers_link || origin_ptx(maker)) ? maker : NULL;
}
