// Follows the address of one static or thread-local variable through a closure, to see what may be done to
// it.
#pragma once

#include "libofl/link/thread_needs.h"

// Sets of these say how far from the variable something happens.
enum {
    IN_VARIABLE = 1 << 0,
    BEHIND_POINTER = 1 << 1, // in what a pointer in the variable points to
    FURTHER = 1 << 2,
};

struct variable_uses {
    // These three leave out the code that constructs the variable.
    uint32_t written;
    uint32_t plainly_written; // other than by an atomic operation
    uint32_t escaped;         // an address goes where it cannot be followed: into memory, or to the host
    bool is_kept;             // the variable's own address is stored somewhere
    bool keeps_argument;      // the closure's entry stores a pointer that it is given
};

// `guard` is the relocation of the byte that tells whether a function has constructed it, or COMPILE_NONE.
struct variable_uses find_variable_uses(const struct linked_code *code, uint32_t relocation, uint32_t guard);

// Whether it constructs its file's thread-local variables.
bool is_thread_initialiser(const struct member *member);
