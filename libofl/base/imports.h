// Changes where loaded objects' calls of library functions go.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct import {
    const char *name;
    void *replacement;
    bool spares_pointers; // to it in the objects' data, so that they can still be told by their address
    void *original;       // filled in; null if the process has no such function
};

// For every object but the one that holds `spared`, which may be null. It does nothing if no object has been
// loaded since `*loads` was last set, which starts as 0. Returns false if the process has no dynamic linker.
bool redirect_imports(struct import *imports, size_t count, const void *spared, uint64_t *loads);
// For the one object that holds this address.
bool redirect_imports_of(const void *address, struct import *imports, size_t count);
// Changes one pointer, on the heap or in an object's static data, where it may be constant.
bool redirect_pointer(void *place, void *replacement);
