// The guard of a function's static variable, as device code uses it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// The Itanium ABI gives a guard eight bytes. libstdc++ uses the first four.
struct guard {
    _Alignas(8) uint8_t is_done;
    uint8_t is_pending;
    _Alignas(4) uint8_t has_delegate;
    uint8_t is_stand_in;
    uint8_t is_done_in_kernel;
};

// What comes from outside a kernel reaches its cache in any order, so the real `is_done` could be there
// before the variable. A kernel that starts while it is clear is given this instead. Its `is_done` stays
// clear, so that the first test need not be atomic, and lanes tell each other through `is_done_in_kernel`.
struct guard_stand_in {
    struct guard guard;
    struct guard *real;
    bool is_held; // a lane has acquired the real guard; only the host uses this
};
