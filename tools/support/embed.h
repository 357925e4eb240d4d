/* Files of the source tree that are built into the tools. */
#pragma once

/* Defines `name` as the file's text. The compiler does not list the file as a dependency, so the Makefile must. */
#define EMBED(name, path)                                                                                              \
    __asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name "\n" #name ":\n.incbin \"" path                   \
            "\"\n.byte 0\n.popsection");                                                                               \
    extern const char name[]
