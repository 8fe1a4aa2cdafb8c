// Copies the stack arguments to an aligned place, loads the upper halves, and calls the target.
#include "libofl/ffi/call_relay.h"

#include <stddef.h>

_Static_assert(offsetof(struct call_relay, target) == 64 && offsetof(struct call_relay, stack_mask) == 88,
               "the assembly below has these offsets");

// Only %r10 and %r11 are free: %rax counts a variadic call's vector registers.
__asm__(".pushsection .text\n"
        ".globl relay_call\n"
        ".hidden relay_call\n"
        ".type relay_call, @function\n"
        "relay_call:\n"
        "    .cfi_startproc\n"
        "    endbr64\n"
        "    pushq %rbp\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset %rbp, -16\n"
        "    movq %rsp, %rbp\n"
        "    .cfi_def_cfa_register %rbp\n"
        "    pushq %rbx\n"
        "    .cfi_offset %rbx, -24\n"
        "    movq %r10, %rbx\n"
        "    movq 80(%rbx), %r10\n"
        "    subq %r10, %rsp\n"
        "    andq 88(%rbx), %rsp\n"
        "    jmp 2f\n"
        "1:  movq 16(%rbp, %r10), %r11\n"
        "    movq %r11, (%rsp, %r10)\n"
        "2:  subq $8, %r10\n"
        "    jns 1b\n"
        "    .irp number, 0, 1, 2, 3, 4, 5, 6, 7\n"
        "    movhps 8 * \\number(%rbx), %xmm\\number\n"
        "    .endr\n"
        "    movq 72(%rbx), %r10\n"
        "    call *64(%rbx)\n"
        "    movhps %xmm0, (%rbx)\n"
        "    movq -8(%rbp), %rbx\n"
        "    leave\n"
        "    .cfi_def_cfa %rsp, 8\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size relay_call, . - relay_call\n"
        ".popsection");
