/*
 * Invariant: every traced call takes and returns only integers and pointers, so saving the integer argument registers
 * is enough. The unwind rules let exceptions and backtraces pass through.
 */
#include "shim/call/thunks.h"

    .text
    .globl call_thunks
    .hidden call_thunks
    .type call_thunks, %function
    .balign THUNK_SIZE
call_thunks:
    .cfi_startproc
    .set number, 0
    .rept THUNK_COUNT
#if defined(__x86_64__)
    endbr64
    mov $number, %r11d
    jmp call_enter
#elif defined(__aarch64__)
    hint 34 /* bti c */
    mov w9, #number
    b call_enter
#else
#error "cltrace runs on x86-64 and aarch64"
#endif
    .balign THUNK_SIZE
    .set number, number + 1
    .endr
    .cfi_endproc
    .size call_thunks, . - call_thunks

/* Builds a `struct arrival`. It lies beside the short ways, so that they share a page. */
    .section .text.hot, "ax", %progbits
    .type call_enter, %function
    .balign 64
call_enter:
    .cfi_startproc
#ifdef __x86_64__
    sub $56, %rsp
    .cfi_adjust_cfa_offset 56
    mov %rdi, (%rsp)
    mov %rsi, 8(%rsp)
    mov %rdx, 16(%rsp)
    mov %rcx, 24(%rsp)
    mov %r8, 32(%rsp)
    mov %r9, 40(%rsp)
    mov %r11d, %edi
    mov %rsp, %rsi
    call call_dispatch
    add $56, %rsp
    .cfi_adjust_cfa_offset -56
    ret
#else
    stp x29, x30, [sp, #-80]!
    .cfi_def_cfa_offset 80
    .cfi_offset x29, -80
    .cfi_offset x30, -72
    mov x29, sp
    stp x0, x1, [sp, #16]
    stp x2, x3, [sp, #32]
    stp x4, x5, [sp, #48]
    stp x6, x7, [sp, #64]
    mov w0, w9
    mov x1, sp
    bl call_dispatch
    ldp x29, x30, [sp], #80
    .cfi_def_cfa_offset 0
    .cfi_restore x29
    .cfi_restore x30
    ret
#endif
    .cfi_endproc
    .size call_enter, . - call_enter

    .section .note.GNU-stack, "", %progbits
