// What the dynamic linker knows. It holds its own lock while it runs the constructors that call
// __offload_register, so none of these may be called with one of libofl's locks held.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// The function that the process has under `name`, even in a libstdc++ that was loaded locally; or null.
void *symbol_find(const char *name);

// The same, but loads the language's library if the linker left it out because no host code uses it.
void *symbol_require(const char *name);

// The linker's name for the function that starts at `address`, or null.
const char *symbol_at(const void *address);

// Copies `name` to `to`, demangled if it is a C++ name and the process has a demangler.
void symbol_demangle(const char *name, char *to, size_t size);

// Keeps the library that holds `address` from being unloaded. Returns false if there is none.
bool object_keep_loaded(const void *address);

// Whether dlopen, with the dynamic linker's lock held, is among this thread's callers.
bool is_inside_dlopen(void);

// An executable that is not position-independent gives a library's function the address of a stub in its own
// PLT, and the whole process then uses that address.
struct symbol_stub {
    const void *stub;
    const void *target;
};

struct symbol_stubs {
    struct symbol_stub *items;
    size_t count;
};

// The executable's stubs, which never change.
struct symbol_stubs symbol_stubs(void);
