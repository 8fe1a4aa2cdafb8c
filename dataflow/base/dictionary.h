// Entries by name, in the C library's balanced tree. A dictionary is a `void *`, which starts as null.
#pragma once

#include <stdint.h>

struct definition {
    const char *name;
    void *pointer;
    uint64_t number;
};

struct definition *dictionary_find(void *const *dictionary, const char *name);
// Finds the entry, or makes a zeroed one with a copy of the name.
struct definition *dictionary_enter(void **dictionary, const char *name);
void dictionary_remove(void **dictionary, struct definition *entry);
void dictionary_release(void **dictionary);
// Also frees each entry's pointer.
void dictionary_release_with_pointers(void **dictionary);
