/* CUDA's and HIP's module loads, library loads and links. */
#include <inttypes.h>

#include "format/api/constants.h"
#include "tools/emit/dialect.h"
#include "tools/replay/module.h"
#include "tools/symbols/symbols.h"

/* Any one look-up loads a library, so a long list would show nothing more. */
enum {
    MAX_LOOK_UPS = 8
};

static bool is_hip(const struct emission *emission)
{
    return emission->step->build->call.api == API_HIP;
}

static bool is_library(const struct emission *emission)
{
    return !is_hip(emission) && emission->step->build->kind == BUILD_LIBRARY;
}

static bool is_link(const struct build *build)
{
    return build->kind == BUILD_LINK || build->kind == BUILD_CREATE;
}

static const char *handle_type(const struct emission *emission)
{
    return is_hip(emission) ? "hipModule_t" : is_library(emission) ? "CUlibrary" : "CUmodule";
}

static void add_jit_options(struct emission *emission, const struct build *build)
{
    struct map seen = {0};
    array_each (option, &build->jit_options) {
        const char *name = constant_name(&numeric_jit_options, option->option);
        if (name && !map_get(&seen, (uintptr_t)name)) {
            code_line(emission, "jit_option(%s, %" PRIu64 "u);", name, option->value);
            map_put(&seen, (uintptr_t)name, &seen);
        }
    }
    map_free(&seen);
}

static void add_link(struct emission *emission, const struct build *build)
{
    if (is_hip(emission))
        emission_refuse(emission, "HIP's links are not emitted");
    code_line(emission, "CUlinkState link;");
    code_line(emission, "CHECK_BUILD(cuLinkCreate(jit.count, jit.names, jit.values, &link));");
    array_each (input, &build->inputs) {
        ptrdiff_t index = input - build->inputs.items;
        code_line(emission, "struct file input_%td = read_file(%s);", index, input_add(emission, build, input, NULL));
        /* The size of PTX counts its NUL. */
        code_line(emission,
                  "CHECK_BUILD(cuLinkAddData(link, %s, input_%td.data, input_%td.size%s, %s, 0, NULL, NULL));",
                  constant(&cuda_jit_inputs, input->status), index, index,
                  input->status == CU_JIT_INPUT_PTX ? " + 1" : "", literal(input->name));
    }
    if (build->kind == BUILD_LINK)
        code_line(emission, "CHECK_BUILD(cuLinkComplete(link, &(void *){NULL}, &(size_t){0}));");
}

static void add_look_up(struct emission *emission, const char *name, bool is_global)
{
    const char *prefix = is_hip(emission) ? "hipModule" : is_library(emission) ? "cuLibrary" : "cuModule";
    if (is_global)
        code_line(emission, "CHECK(%sGetGlobal(&(%s){0}, &(size_t){0}, code, %s));", prefix,
                  is_hip(emission) ? "hipDeviceptr_t" : "CUdeviceptr", literal(name));
    else
        code_line(emission, "kernel_of_%s(code, %s);", is_library(emission) ? "library" : "module", literal(name));
}

static void look_up_any_kernel(struct emission *emission, struct bytes image)
{
    struct image_contents contents = {0};
    image_contents_read(image, &contents);
    array_each (symbol, &contents.symbols) {
        if (symbol->is_kernel) {
            add_look_up(emission, symbol->name, false);
            break;
        }
    }
    image_contents_free(&contents);
}

/* A look-up is where a lazily loaded library fails, and where a missing name shows. */
static void add_look_ups(struct emission *emission, struct bytes image)
{
    const struct step *step = emission->step;
    size_t count = 0;
    array_each (failure, &step->process->failures) {
        const struct failure *failed = *failure;
        if (failed->build == step->build && failed->symbol && !failed->succeeded_at && count++ < MAX_LOOK_UPS)
            add_look_up(emission, failed->symbol, failed->call.action == ACTION_GET_GLOBAL);
    }
    array_each (kernel, &step->process->kernels)
        if ((*kernel)->build == step->build && count++ < MAX_LOOK_UPS)
            add_look_up(emission, (*kernel)->name, false);
    if (!count && is_library(emission))
        look_up_any_kernel(emission, image);
}

static void add_load(struct emission *emission, const struct build *build)
{
    const struct build_input *input = build_input_of(build, INPUT_IMAGE);
    if (!input)
        emission_refuse(emission, "the trace lacks this module's image");
    array_each (part, &build->parts)
        code_line(emission, "/* This image is the output of the trace's build %u. */", (*part)->number);
    code_line(emission, "struct file image = read_file(%s);", input_add(emission, build, input, NULL));
    struct bytes image = emission->files.items[emission->files.count - 1].contents;
    code_line(emission, "%s code;", handle_type(emission));
    if (is_hip(emission))
        code_line(emission, "CHECK(hipModuleLoadData(&code, image.data));");
    else if (is_library(emission))
        code_line(
            emission,
            "CHECK_BUILD(cuLibraryLoadData(&code, image.data, jit.names, jit.values, jit.count, NULL, NULL, 0));");
    else
        code_line(emission, "CHECK_BUILD(cuModuleLoadDataEx(&code, image.data, jit.count, jit.names, jit.values));");
    if (!emission->step->launch)
        add_look_ups(emission, image);
    code_line(emission, "return code;");
}

static void add_functions(struct emission *emission)
{
    const struct build *build = emission->step->build;
    if (is_link(build) && emission->step->launch)
        emission_refuse(emission, "the trace lacks the module that the kernel came from");
    code_line(emission, "static %s build_%u(void)", is_link(build) ? "void" : handle_type(emission), build->number);
    code_line(emission, "{");
    if (!is_hip(emission))
        add_jit_options(emission, build);
    if (is_link(build))
        add_link(emission, build);
    else
        add_load(emission, build);
    code_line(emission, "}");
    code_gap(emission);
    if (!emission->step->launch)
        return;
    code_line(emission, "static void launch(%s code)", handle_type(emission));
    code_line(emission, "{");
    module_launch_add(emission, is_library(emission));
    code_line(emission, "}");
    code_gap(emission);
}

static void add_main(struct emission *emission)
{
    const struct step *step = emission->step;
    code_line(emission, "open_device();");
    if (step->launch && !is_hip(emission))
        code_line(emission, "claim_recorded_addresses();");
    code_line(emission, step->launch ? "launch(build_%u());" : "build_%u();", step->build->number);
}

const struct dialect cuda_dialect = {
    .build_header = "cuda_support.h",
    .launch_header = "cuda_memory.h",
    .flags = CUDA_FLAGS("-L$(CUDA_HOME)/lib64/stubs -lcuda"),
    .checker_goal = "sanitize",
    .checker = "PATH=\"$$PATH:$(CUDA_HOME)/bin\" compute-sanitizer --error-exitcode 1",
    .functions = add_functions,
    .main = add_main,
};

const struct dialect hip_dialect = {
    .build_header = "hip_support.h",
    .launch_header = "hip_memory.h",
    .flags = ROCM_FLAGS("-lamdhip64"),
    .functions = add_functions,
    .main = add_main,
};
