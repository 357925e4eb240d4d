#include "compilers.h"

#include <ctype.h>
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    NEWEST_PTX_VERSION = 90
};

/* Those that plain kernels use, each between spaces. */
static const char instructions[] = " abs add and atom bar barrier bfe bfi bra call clz cos cvt cvta div ex2 exit fence"
                                   " fma ld lg2 mad max membar min mov mul neg not or popc prmt rcp red rem ret rsqrt"
                                   " selp set setp shf shfl shl shr sin sqrt st sub trap vote xor ";

/* Only a line that starts with a word and ends a statement is judged; directives and labels pass. */
static bool find_unknown_instruction(const char *line, char name[static 32])
{
    char spaced[40];
    line += strspn(line, " \t");
    if (*line == '@')
        line += strcspn(line, " \t");
    if (!strchr(line, ';') || sscanf(line, " %31[a-z0-9_]", name) != 1 || !islower(name[0]) || strchr(line, ':'))
        return false;
    snprintf(spaced, sizeof spaced, " %s ", name);
    return !strstr(instructions, spaced);
}

static CUresult check_line(const struct image_member *ptx, const char *line, int number, char *log)
{
    char name[32];
    if (starts_with(line, ".version") && ptx->ptx_version > NEWEST_PTX_VERSION) {
        snprintf(log, COMPILER_LOG_SIZE,
                 "ptxas application ptx input, line %d; fatal   : Unsupported .version %u.%u; "
                 "current version is '%d.%d'",
                 number, ptx->ptx_version / 10, ptx->ptx_version % 10, NEWEST_PTX_VERSION / 10,
                 NEWEST_PTX_VERSION % 10);
        return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    }
    if (find_unknown_instruction(line, name)) {
        snprintf(log, COMPILER_LOG_SIZE,
                 "ptxas application ptx input, line %d; error   : Not a name of any known instruction: '%s'\n"
                 "ptxas fatal   : Ptx assembly aborted due to errors",
                 number, name);
        return CUDA_ERROR_INVALID_PTX;
    }
    return CUDA_SUCCESS;
}

int compile_ptx(const struct image_member *ptx, unsigned architecture, char log[COMPILER_LOG_SIZE])
{
    CUresult result = CUDA_SUCCESS;
    char *text = strndup((const char *)ptx->payload.data, ptx->payload.size), *rest = text;
    for (int number = 1; rest && result == CUDA_SUCCESS; number++)
        result = check_line(ptx, strsep(&rest, "\n"), number, log);
    free(text);
    if (result != CUDA_SUCCESS || ptx->architecture <= architecture)
        return result;
    snprintf(log, COMPILER_LOG_SIZE,
             "ptxas fatal   : SM version specified by .target is higher than default SM version assumed");
    return CUDA_ERROR_INVALID_PTX;
}
