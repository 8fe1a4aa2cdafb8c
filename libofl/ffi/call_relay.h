// Stands between libffi and a function, for the two things that libffi cannot do: fill a whole vector
// register, and align the stack to more than 16 bytes.
#pragma once

#include <stdint.h>

enum { VECTOR_REGISTERS = 8 };

struct call_relay {
    uint64_t upper_halves[VECTOR_REGISTERS]; // of the arguments; afterwards the first is the result's
    void *target;
    void *chain;
    uint64_t stack_bytes; // of the arguments, a multiple of 8
    uint64_t stack_mask;  // clears the low bits of the stack pointer
};

// Call it as the target, with a `struct call_relay *` for its static chain.
void relay_call(void);
