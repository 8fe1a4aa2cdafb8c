// A hash table from 64-bit keys to pointers that are not null. It is empty when zeroed.
#pragma once

#include "plugin/compiler/ir/arena.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct table {
    struct table_entry *entries;
    size_t capacity;
    size_t count;
};

// Returns null if the key is absent.
void *table_find(const struct table *table, uint64_t key);
// Adds or replaces. Returns false if memory ran out.
bool table_put(struct table *table, uint64_t key, void *value);
// For work that allocates from `arena`: if memory runs out, it resumes where the arena would.
void table_put_or_jump(const struct arena *arena, struct table *table, uint64_t key, void *value);
void table_release(struct table *table);

// The key that stands for a string.
uint64_t table_text_key(const char *text);
