/* Invariant: whatever is jumped to finds the stack and the argument registers as the program left them. See entry.h. */
#include "shim/hook/entry.h"

#ifdef __aarch64__
#define LANDING_PAD hint 34 /* bti c, in the spelling that older assemblers know */

.macro open_frame size
    stp x29, x30, [sp, -\size]!
    .cfi_def_cfa_offset \size
    .cfi_offset x29, -\size
    .cfi_offset x30, 8 - \size
    mov x29, sp
.endm
.macro close_frame size
    ldp x29, x30, [sp], \size
    .cfi_restore x29
    .cfi_restore x30
    .cfi_def_cfa_offset 0
.endm

    .text

.irp name, dlopen, dlmopen, dlclose, dlsym, dlvsym, dlinfo, dlerror
    .globl \name, entry_\name
    .hidden entry_\name
    .type \name, %function
    .type entry_\name, %function
    .p2align 4
\name:
entry_\name:
    .cfi_startproc
    LANDING_PAD
    open_frame 48
    /* A struct loader_arguments. */
    stp x0, x1, [sp, 16]
    stp x2, x30, [sp, 32]
    add x0, sp, 16
    bl route_\name
    mov x17, x0
    mov x0, x1
    cbz x17, 1f
    ldp x0, x1, [sp, 16]
    ldr x2, [sp, 32]
1:  close_frame 48
    cbz x17, 2f
    br x17
2:  ret
    .cfi_endproc
    .size \name, . - \name
.endr

    .globl lazy_stubs
    .hidden lazy_stubs
    .p2align 4
lazy_stubs:
.set index, 0
.rept LAZY_STUB_COUNT
    LANDING_PAD
    mov x17, index
    b lazy_entry
    .balign LAZY_STUB_SIZE
.set index, index + 1
.endr

/* Saves or restores the arguments, and x16, where the PLT tells the loader which slot to bind. */
.macro each_register move
    \move x0, x1, [sp, 16]
    \move x2, x3, [sp, 32]
    \move x4, x5, [sp, 48]
    \move x6, x7, [sp, 64]
    \move x8, x16, [sp, 80]
    \move q0, q1, [sp, 96]
    \move q2, q3, [sp, 128]
    \move q4, q5, [sp, 160]
    \move q6, q7, [sp, 192]
.endm

    .type lazy_entry, %function
lazy_entry:
    .cfi_startproc
    open_frame 224
    each_register stp
    mov x0, x17
    bl lazy_resolve
    mov x17, x0
    each_register ldp
    close_frame 224
    br x17
    .cfi_endproc
    .size lazy_entry, . - lazy_entry
#endif

    .section .note.GNU-stack, "", %progbits
