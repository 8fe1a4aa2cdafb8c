// Open addressing with linear probing, at most half full.
#include "libofl/base/hash_table.h"

#include "plugin/compiler/ir/forms.h"

#include <stdlib.h>
#include <string.h>

struct table_entry {
    uint64_t key;
    void *value;
};

static struct table_entry *probe(const struct table *table, uint64_t key) {
    size_t mask = table->capacity - 1;
    size_t position = (key * UINT64_C(0x9e3779b97f4a7c15) >> 32) & mask;
    while (table->entries[position].value && table->entries[position].key != key)
        position = (position + 1) & mask;
    return &table->entries[position];
}

static bool grow(struct table *table) {
    struct table larger = {.capacity = table->capacity ? table->capacity * 2 : 16, .count = table->count};
    larger.entries = calloc(larger.capacity, sizeof *larger.entries);
    if (!larger.entries)
        return false;
    for (size_t i = 0; i < table->capacity; i++)
        if (table->entries[i].value)
            *probe(&larger, table->entries[i].key) = table->entries[i];
    free(table->entries);
    *table = larger;
    return true;
}

void *table_find(const struct table *table, uint64_t key) {
    return table->capacity ? probe(table, key)->value : NULL;
}

bool table_put(struct table *table, uint64_t key, void *value) {
    if (table->count * 2 >= table->capacity && !grow(table))
        return false;
    struct table_entry *entry = probe(table, key);
    table->count += !entry->value;
    *entry = (struct table_entry){key, value};
    return true;
}

void table_put_or_jump(const struct arena *arena, struct table *table, uint64_t key, void *value) {
    if (!table_put(table, key, value))
        longjmp(*arena->exhausted, 1);
}

void table_release(struct table *table) {
    free(table->entries);
    *table = (struct table){0};
}

uint64_t table_text_key(const char *text) {
    return ir_hash(0, text, strlen(text));
}
