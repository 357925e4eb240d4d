#include "tools/cmd/variables.h"

const struct variable shim_variables[] = {
    {"CLTRACE_OUTPUT", "FILE",
     "where the trace goes: a file (%p pid, %h host, %r MPI or Slurm rank, %n program) or an existing folder; a name "
     "that is taken gets a suffix (default: the working folder, else $TMPDIR, else /tmp)"},
    {"CLTRACE_BLAME", "1", "mark each launch's completion on the device, so that a fault names its exact launch"},
    {"CLTRACE_CAPTURE", "CHOICE",
     "keep the memory of some launches, for exact replay: all, or a glob of kernel names with an optional range of its "
     "launches, such as saxpy*:100-102 (default: none)"},
    {"CLTRACE_CAPTURE_SIZE", "SIZE", "the most memory to capture in each process (default: 1G)"},
    {"CLTRACE_MAX_SIZE", "SIZE",
     "the most that each process's trace may take, 1M or more; past it, the oldest routine calls go (default: 64M)"},
    {"CLTRACE_KEEP", "failed", "delete the trace if the process exits with 0 and no GPU call failed (default: all)"},
    {"CLTRACE_QUIET", "1", "leave out the line on stderr that says where the trace is"},
    {0},
};

const struct variable report_variables[] = {
    {"NO_COLOR", "1", "use no colour, even on a terminal"},
    {"CLTRACE_NO_LIMITS", "1", "lift the limits on the time and memory that reading a trace may take"},
    {0},
};
