// Tells names by how they start.
#pragma once

#include <stdbool.h>
#include <string.h>

// The list ends in a null pointer.
static inline bool starts_with_any(const char *text, const char *const *prefixes) {
    while (*prefixes && strncmp(text, *prefixes, strlen(*prefixes)) != 0)
        prefixes++;
    return *prefixes;
}
