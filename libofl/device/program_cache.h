// Built programs on disk. The cache only saves time, so a file that is missing, damaged or cannot be written
// is no failure.
#pragma once

#include "plugin/compiler/ir/arena.h"

#include <stdbool.h>

struct stored_program {
    const void *kernel; // from kernel_to_bytes
    size_t kernel_size;
    const void *binary; // the driver's
    size_t binary_size;
};

// The key has to cover the closure, the options and the device; these functions add libofl's own build.
bool program_cache_load(struct arena *arena, const char *folder, uint64_t key,
                        struct stored_program *program);
void program_cache_store(const char *folder, uint64_t key, const struct stored_program *program);
