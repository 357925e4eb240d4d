/* Invariant: whatever is jumped to finds the stack and the argument registers as the program left them. See entry.h. */
#include "shim/hook/entry.h"

#ifdef __x86_64__
    .text

.irp name, dlopen, dlmopen, dlclose, dlsym, dlvsym, dlinfo, dlerror
    .globl \name, entry_\name
    .hidden entry_\name
    .type \name, @function
    .type entry_\name, @function
    .p2align 4
\name:
entry_\name:
    .cfi_startproc
    endbr64
    /* With the return address above them, these three are a struct loader_arguments. */
    sub $24, %rsp
    .cfi_adjust_cfa_offset 24
    mov %rdi, (%rsp)
    mov %rsi, 8(%rsp)
    mov %rdx, 16(%rsp)
    mov %rsp, %rdi
    call route_\name
    mov %rax, %r11
    mov %rdx, %rax
    mov (%rsp), %rdi
    mov 8(%rsp), %rsi
    mov 16(%rsp), %rdx
    add $24, %rsp
    .cfi_adjust_cfa_offset -24
    test %r11, %r11
    jz 1f
    jmp *%r11
1:  ret
    .cfi_endproc
    .size \name, . - \name
.endr

    .globl lazy_stubs
    .hidden lazy_stubs
    .p2align 4
lazy_stubs:
.set index, 0
.rept LAZY_STUB_COUNT
    endbr64
    push $index
    jmp lazy_entry
    .balign LAZY_STUB_SIZE
.set index, index + 1
.endr

/* Saves or restores the arguments, the count of a variadic call in %rax, and %r11, where mold's PLT keeps its index. */
.macro each_register move
    .set offset, 0
    .irp register, xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7
        \move movups, \register
        .set offset, offset + 16
    .endr
    .irp register, rdi, rsi, rdx, rcx, r8, r9, rax, r11
        \move mov, \register
        .set offset, offset + 8
    .endr
.endm
.macro save instruction, register
    \instruction %\register, offset(%rsp)
.endm
.macro restore instruction, register
    \instruction offset(%rsp), %\register
.endm

    .type lazy_entry, @function
lazy_entry:
    .cfi_startproc
    .cfi_adjust_cfa_offset 8
    sub $192, %rsp
    .cfi_adjust_cfa_offset 192
    each_register save
    mov 192(%rsp), %edi
    call lazy_resolve
    mov %rax, %r10
    each_register restore
    add $200, %rsp
    .cfi_adjust_cfa_offset -200
    jmp *%r10
    .cfi_endproc
    .size lazy_entry, . - lazy_entry
#endif

    .section .note.GNU-stack, "", %progbits
