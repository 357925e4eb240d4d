/* Functions that call their first argument, and that an unwinder cannot get past. */
#ifdef __x86_64__
#define ENTER push %rbp
#define CALL call *%rdi
#define LEAVE pop %rbp; ret
#define STACK_POINTER 7
#else
#define ENTER stp x29, x30, [sp, #-16]!
#define CALL blr x0
#define LEAVE ldp x29, x30, [sp], #16; ret
#define STACK_POINTER 31
#endif

.macro described name, rule:vararg
    .globl \name
    .type \name, %function
\name:
    .cfi_startproc
    ENTER
    \rule
    CALL
    LEAVE
    .cfi_endproc
.endm

    .text
    .balign 4
    described call_with_wild_frame, .cfi_def_cfa STACK_POINTER, 0x7ff00000
    described call_with_endless_frame, .cfi_def_cfa STACK_POINTER, 0
    described call_with_unknown_rule, .cfi_escape 0x0f, 2, 0x31, 0x96

    .globl call_without_table, call_without_table_end
    .type call_without_table, %function
call_without_table:
    ENTER
    CALL
    LEAVE
call_without_table_end:

    .section .note.GNU-stack, "", %progbits
