/* The compilers and linkers that a program calls at run time: NVRTC, hiprtc, nvJitLink and the CUDA driver's linker. */
#include "format/api/constants.h"
#include "format/api/rows.h"

// clang-format off
CONSTANTS(nvjitlink_inputs, false,
          {1, "NVJITLINK_INPUT_CUBIN"}, {2, "NVJITLINK_INPUT_PTX"}, {3, "NVJITLINK_INPUT_LTOIR"},
          {4, "NVJITLINK_INPUT_FATBIN"}, {5, "NVJITLINK_INPUT_OBJECT"}, {6, "NVJITLINK_INPUT_LIBRARY"},
          {7, "NVJITLINK_INPUT_INDEX"}, {10, "NVJITLINK_INPUT_ANY"});
CONSTANTS(hiprtc_inputs, false,
          {100, "HIPRTC_JIT_INPUT_LLVM_BITCODE"}, {101, "HIPRTC_JIT_INPUT_LLVM_BUNDLED_BITCODE"},
          {102, "HIPRTC_JIT_INPUT_LLVM_ARCHIVES_OF_BUNDLED_BITCODE"});

#define OUTPUT(name) CALL(name, GET_OUTPUT, KEPT, WORD(PROGRAM), HELD(OUTPUT))

/* hiprtc took over NVRTC's calls. */
#define COMPILER(prefix) \
    CALL(prefix##CreateProgram, CREATE_PROGRAM, KEPT, OUT(PROGRAM), HELD(SOURCE), STRING(NAME), HELD(COUNT), \
         HELD(HEADER), HELD(HEADER_NAME)), \
    CALL(prefix##AddNameExpression, ADD_INPUT, KEPT, WORD(PROGRAM), STRING(TEXT)), \
    CALL(prefix##CompileProgram, COMPILE, KEPT, WORD(PROGRAM), SKIP, STRINGS(OPTIONS, 1)), \
    CALL(prefix##GetLoweredName, QUERY, ON_FAILURE, WORD(PROGRAM), STRING(TEXT), SKIP), \
    CALL(prefix##DestroyProgram, UNLOAD, ON_FAILURE, SKIP)

/* And the CUDA driver's linker. */
#define JIT_OPTIONS HELD(COUNT), HELD(JIT_OPTION), HELD(JIT_VALUE)
#define LINKER_INPUTS(prefix, version, types) \
    CALL(prefix##LinkCreate##version, CREATE_PROGRAM, KEPT, JIT_OPTIONS, OUT(PROGRAM)), \
    CALL(prefix##LinkAddData##version, ADD_INPUT, KEPT, WORD(PROGRAM), INT_OF(TYPE, types), HELD(IMAGE), HELD(SIZE), \
         STRING(NAME), JIT_OPTIONS), \
    CALL(prefix##LinkAddFile##version, ADD_INPUT, KEPT, WORD(PROGRAM), INT_OF(TYPE, types), STRING(PATH), JIT_OPTIONS)
#define LINKER_RESULT(prefix) \
    CALL(prefix##LinkComplete, LINK, KEPT, WORD(PROGRAM), HELD(OUTPUT), HELD(SIZE)), \
    CALL(prefix##LinkDestroy, UNLOAD, ROUTINE, WORD(PROGRAM))

/* nvJitLink.h turns each call into a symbol that names the toolkit's release, such as __nvJitLinkCreate_12_4. */
#define JIT_LINKER(prefix, release) \
    CALL(prefix##Create##release, CREATE_PROGRAM, KEPT, OUT(PROGRAM), SKIP, STRINGS(OPTIONS, 1)), \
    CALL(prefix##AddData##release, ADD_INPUT, KEPT, WORD(PROGRAM), INT_OF(TYPE, nvjitlink_inputs), HELD(IMAGE), \
         HELD(SIZE), STRING(NAME)), \
    CALL(prefix##AddFile##release, ADD_INPUT, KEPT, WORD(PROGRAM), INT_OF(TYPE, nvjitlink_inputs), STRING(PATH)), \
    CALL(prefix##Complete##release, LINK, KEPT, WORD(PROGRAM)), \
    OUTPUT(prefix##GetLinkedCubin##release), \
    OUTPUT(prefix##GetLinkedPtx##release), \
    CALL(prefix##Destroy##release, UNLOAD, ROUTINE, HELD(HANDLE))
#define JIT_LINKER_RELEASES(major) \
    JIT_LINKER(__nvJitLink, _##major##_0), JIT_LINKER(__nvJitLink, _##major##_1), \
    JIT_LINKER(__nvJitLink, _##major##_2), JIT_LINKER(__nvJitLink, _##major##_3), \
    JIT_LINKER(__nvJitLink, _##major##_4), JIT_LINKER(__nvJitLink, _##major##_5), \
    JIT_LINKER(__nvJitLink, _##major##_6), JIT_LINKER(__nvJitLink, _##major##_7), \
    JIT_LINKER(__nvJitLink, _##major##_8), JIT_LINKER(__nvJitLink, _##major##_9)

static const struct call_info rows[] = {
#define TABLE_API API_NVRTC
    COMPILER(nvrtc),
    OUTPUT(nvrtcGetPTX),
    OUTPUT(nvrtcGetCUBIN),
    OUTPUT(nvrtcGetLTOIR),
    OUTPUT(nvrtcGetNVVM),
    OUTPUT(nvrtcGetOptiXIR),
#undef TABLE_API

#define TABLE_API API_HIPRTC
    COMPILER(hiprtc),
    OUTPUT(hiprtcGetCode),
    OUTPUT(hiprtcGetBitcode),
    LINKER_INPUTS(hiprtc, , hiprtc_inputs),
    LINKER_RESULT(hiprtc),
#undef TABLE_API

#define TABLE_API API_CUDA
    LINKER_INPUTS(cu, , cuda_jit_inputs),
    LINKER_INPUTS(cu, _v2, cuda_jit_inputs),
    LINKER_RESULT(cu),
#undef TABLE_API

#define TABLE_API API_NVJITLINK
    JIT_LINKER(nvJitLink, ),
    JIT_LINKER_RELEASES(12),
    JIT_LINKER_RELEASES(13),
};
// clang-format on

const struct call_table compiler_calls = {rows, COUNT_OF(rows)};
