// The executable and the libraries that are loaded. These need no lock of the dynamic linker's that it holds
// for long, so unlike those of symbols.h they may be called under libofl's.
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

// Finds the executable or library that holds `address`. dladdr would also search all of its symbols, which
// takes a millisecond in LLVM.
bool object_at(const void *address, struct dl_phdr_info *object);

// Whether the object defines `name` for dlsym to find.
bool object_exports(const struct dl_phdr_info *object, const char *name);

// Whether the object calls a function `name` of another.
bool object_imports(const struct dl_phdr_info *object, const char *name);
// Whether it belongs to libofl or to the libraries of C, C++ and the compiler, and not to the program.
bool is_system_object(const struct dl_phdr_info *object);
bool is_system_symbol(const char *name);

// The bytes that a new thread's variable starts with, given this thread's. Those after the first
// `*image_bytes` are zero.
const void *thread_local_image(const void *variable, uint64_t size, uint64_t *image_bytes);

// The value under `tag` in a dynamic section, which may be null; or 0 if there is none.
uintptr_t dynamic_entry(const ElfW(Dyn) * section, ElfW(Sxword) tag);
