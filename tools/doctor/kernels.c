#include "tools/doctor/kernels.h"

#define EMBED(symbol, path)                                                                                            \
    __asm__(".pushsection .rodata\n.globl " #symbol "\n.hidden " #symbol "\n" #symbol ":\n.incbin \"" path             \
            "\"\n.byte 0\n.popsection")

EMBED(probe_cl, "kernels/probe.cl");
EMBED(probe_cu, "kernels/probe.cu");
EMBED(probe_ptx, "kernels/probe.ptx");
