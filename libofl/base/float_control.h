// A thread's floating-point mode: that of SSE, with its flags, and that of the x87.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    SSE_FLAGS = 0x3f,
    SSE_DEFAULT_MODE = 0x1f80,
    X87_DEFAULT_MODE = 0x37f,
    X87_TRAP_MASKS = 0x3f,
};

struct float_control {
    uint32_t sse;
    uint16_t x87;
};

static inline struct float_control float_control_get(void) {
    struct float_control control;
    __asm__ volatile("stmxcsr %0; fnstcw %1" : "=m"(control.sse), "=m"(control.x87));
    return control;
}

// Returns the one before. The x87 would trap on a flag that was raised while its trap was off.
static inline struct float_control float_control_swap(struct float_control control) {
    struct float_control before = float_control_get();
    if (control.sse != before.sse)
        __asm__ volatile("ldmxcsr %0" : : "m"(control.sse) : "memory");
    if (before.x87 & ~control.x87 & X87_TRAP_MASKS)
        __asm__ volatile("fnclex");
    if (control.x87 != before.x87)
        __asm__ volatile("fldcw %0" : : "m"(control.x87) : "memory");
    return before;
}

// For the runtime's and the drivers' own arithmetic. The flags stay, so that there is seldom anything to set.
static inline struct float_control float_control_reset(void) {
    return float_control_swap(
        (struct float_control){SSE_DEFAULT_MODE | (float_control_get().sse & SSE_FLAGS), X87_DEFAULT_MODE});
}
