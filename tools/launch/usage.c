/* What cltrace's --help and man page say. */
#include "tools/launch/usage.h"

const struct command command_launcher = {
    .operands = "[-o FILE] [--] PROGRAM [ARGUMENT]...",
    .summary = "record a GPU program, and say why it failed",
    .description = "Records the OpenCL, CUDA and HIP calls of a program and of every process that it starts into one\n"
                   "file. If the program fails, says why. Ends as the program did.\n",
    .options =
        (const struct command_option[]){
            {.name = "output",
             .letter = 'o',
             .value = "FILE",
             .help = "a file (%p pid, %h host, %r rank, %n program) or an existing folder; nothing is overwritten "
                     "(default: $CLTRACE_OUTPUT, else cltrace-%n-%p.cltrace)"},
            {0},
        },
    .examples = "  cltrace python app.py\n"
                "  cltrace apptainer exec --nv --cleanenv image.sif python app.py\n"
                "  cltrace-report cltrace-python-*.cltrace\n",
    .takes_no_trace = true,
};
