/* NVRTC's and hiprtc's compiles, whose calls differ only in their names, and nvJitLink's links. */
#include "tools/emit/dialect.h"
#include "tools/replay/options.h"

enum {
    LINKER_INPUT_PTX = 2
};

/* Gives the arguments that hand them to the compiler. */
static const char *add_headers(struct emission *emission, const struct build *build, const struct mirror *mirror)
{
    ARRAY(char *) names = {0};
    if (!build_input_of(build, INPUT_HEADER))
        return "0, NULL, NULL";
    code_line(emission, "const char *headers[] = {");
    array_each (input, &build->inputs) {
        if (input->kind == INPUT_HEADER) {
            code_line(emission, "read_file(%s).data,", input_add(emission, build, input, mirror));
            *array_push(&names) = input->name;
        }
    }
    code_line(emission, "};");
    code_strings(emission, "header_names", names.items, names.count);
    array_free(&names);
    return "COUNT_OF(headers), headers, header_names";
}

static void add_compile(struct emission *emission, const struct build *build)
{
    const char *prefix = build->call.api == API_HIPRTC ? "hiprtc" : "nvrtc";
    const struct build_input *source = build_input_of(build, INPUT_SOURCE);
    if (build->kind == BUILD_LINK)
        emission_refuse(emission, phrase("%s's links are not emitted", api_name(build->call.api)));
    if (!source)
        emission_refuse(emission, "the trace lacks this program's source");

    struct mirror mirror;
    files_add(emission, build, &mirror);
    code_line(emission, "const char *source = read_file(%s).data;", input_add(emission, build, source, &mirror));
    const char *headers = add_headers(emission, build, &mirror);
    code_line(emission, "%sProgram program;", prefix);
    code_line(emission, "CHECK(%sCreateProgram(&program, source, %s, %s));", prefix,
              literal(phrase_of(mirror_program_name(&mirror, source))), headers);
    array_each (expression, &build->name_expressions)
        code_line(emission, "CHECK(%sAddNameExpression(program, %s));", prefix, literal(*expression));
    if (build->kind != BUILD_CREATE) {
        struct option_words options;
        options_as_words(build, &mirror, &options);
        code_gap(emission);
        code_strings(emission, "options", options.words.items, options.words.count);
        code_line(
            emission,
            "check_build(program, %sCompileProgram(program, COUNT_OF(options) - 1, options), \"%sCompileProgram\");",
            prefix, prefix);
        option_words_free(&options);
    }
    files_finish(&mirror);
}

static const char *linker_input_type(int32_t type)
{
    static const char *const names[] = {"NONE", "CUBIN", "PTX", "LTOIR", "FATBIN", "OBJECT", "LIBRARY"};
    return (size_t)type < COUNT_OF(names) ? phrase("NVJITLINK_INPUT_%s", names[type]) : phrase("%d", type);
}

static void add_link(struct emission *emission, const struct build *build)
{
    code_strings(emission, "options", build->options.items, build->options.count);
    code_line(emission, "CHECK_BUILD(nvJitLinkCreate(&linker, COUNT_OF(options) - 1, options));");
    array_each (input, &build->inputs) {
        ptrdiff_t index = input - build->inputs.items;
        code_line(emission, "struct file input_%td = read_file(%s);", index, input_add(emission, build, input, NULL));
        /* The size of PTX counts its NUL. */
        code_line(emission, "CHECK_BUILD(nvJitLinkAddData(linker, %s, input_%td.data, input_%td.size%s, %s));",
                  linker_input_type(input->status), index, index, input->status == LINKER_INPUT_PTX ? " + 1" : "",
                  literal(input->name ?: ""));
    }
    if (build->kind != BUILD_CREATE)
        code_line(emission, "CHECK_BUILD(nvJitLinkComplete(linker));");
    code_line(emission, "print_logs();");
}

static void add_function(struct emission *emission)
{
    const struct build *build = emission->step->build;
    code_line(emission, "static void build_%u(void)", build->number);
    code_line(emission, "{");
    if (build->call.api == API_NVJITLINK)
        add_link(emission, build);
    else
        add_compile(emission, build);
    code_line(emission, "}");
    code_gap(emission);
}

static void add_main(struct emission *emission)
{
    code_line(emission, "build_%u();", emission->step->build->number);
}

const struct dialect nvrtc_dialect = {
    .build_header = "nvrtc_support.h",
    .flags = CUDA_FLAGS("-lnvrtc"),
    .functions = add_function,
    .main = add_main,
};

const struct dialect nvjitlink_dialect = {
    .build_header = "nvjitlink_support.h",
    .flags = CUDA_FLAGS("-lnvJitLink"),
    .functions = add_function,
    .main = add_main,
};

/* In early releases of ROCm 5, hiprtc is a part of the runtime. */
const struct dialect hiprtc_dialect = {
    .build_header = "hiprtc_support.h",
    .flags = ROCM_FLAGS("\\\n\t$(if $(wildcard $(ROCM_PATH)/lib/libhiprtc.so /usr/lib*/libhiprtc.so "
                        "/usr/lib/*/libhiprtc.so),-lhiprtc,-lamdhip64)"),
    .functions = add_function,
    .main = add_main,
};
