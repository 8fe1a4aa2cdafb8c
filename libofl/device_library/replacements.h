// Functions of libc, libgcc and libstdc++ that libofl has device code for.
#pragma once

#include <stdint.h>

// The address of the function in libofl whose embedded IR stands in for `symbol` on the device, or null. Ask
// only for a function that has no device code of its own.
const void *device_replacement(const char *symbol);

// A virtual method of libstdc++ that has no symbol, and so is known only by its address in a vtable.
struct replaced_method {
    const void *address;
    const void *function;
};

enum { MOST_REPLACED_METHODS = 3 };

// Gives those that a virtual call with this key can reach, and returns their number.
uint32_t replaced_methods(const char *key, struct replaced_method methods[MOST_REPLACED_METHODS]);
