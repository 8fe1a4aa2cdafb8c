// The primitives of libofl/kernel/primitives.cl, and calls of the host's code, in x86-64 assembly.

// Assembly that calls the function in rax, below the red zone and on an aligned stack; and the registers that
// this changes, apart from those of the first two operands.
#define OFL_NATIVE_CALL "mov %%rsp, %%rbx; sub $128, %%rsp; and $-16, %%rsp; call *%%rax; mov %%rbx, %%rsp"
#define OFL_NATIVE_CLOBBERS                                                                                \
    "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", \
        "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15", "cc"

// Calls `void function(first, second)` in the host program.
OFL_OUTLINE void ofl_call_native(ulong function, ulong first, ulong second) {
    __asm__ volatile(OFL_NATIVE_CALL
                     : "+a"(function), "+D"(first), "+S"(second)
                     :
                     : "xmm0", "xmm1", OFL_NATIVE_CLOBBERS, "memory");
}

#define ofl_libm(cx, number) (((__global const ulong *)(cx).launch->libm)[number])

#define ofl_fence() __asm__ volatile("lock orl $0, -4(%%rsp)" ::: "cc", "memory")

// The kernel's text is a function of its own where it can be: see persistent_workers.cl.
#define OFL_LANE_FUNCTION (!OFL_GROUPS && !OFL_SCRATCH_LINES)
#if OFL_LANE_FUNCTION
#define OFL_KERNEL OFL_OUTLINE void ofl_run_lane(OFL_KERNEL_PARAMETERS, uint ofl_in_lane)
#define OFL_OWN_LANE ofl_in_lane
#define ofl_first_chunk(cx) ((ulong)ofl_in_lane)
#endif
