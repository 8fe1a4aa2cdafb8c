#include "libofl/link/uncalled_algorithms.h"

#include <string.h>

static bool is_algorithm(const char *name) {
    static const char scan[] = "__offload_scan_";
    static const char sort[] = "__offload_sort_";
    return strncmp(name, scan, sizeof scan - 1) == 0 || strncmp(name, sort, sizeof sort - 1) == 0;
}

static const struct offload_record *record_of(const struct catalogue *catalogue,
                                              const struct offload_symbol *symbol) {
    const struct definition *definition = symbol->address ? catalogue_find(catalogue, symbol->address) : NULL;
    return symbol->callee ? symbol->callee : definition ? definition->record : NULL;
}

// The algorithms' calls nest only a few deep.
static void add_reached(struct arena *arena, const struct catalogue *catalogue, struct table *set,
                        const struct offload_record *record) {
    if (!record || table_find(set, (uintptr_t)record))
        return;
    table_put_or_jump(arena, set, (uintptr_t)record, set);
    for (uint32_t i = 0; i < record->symbol_count; i++)
        add_reached(arena, catalogue, set, record_of(catalogue, &record_symbols(record)[i]));
}

void find_algorithm_code(struct arena *arena, const struct catalogue *catalogue,
                         struct algorithm_code *code) {
    const definition_list *definitions = &catalogue->definitions;
    for (uint32_t i = 0; i < definitions->count; i++)
        if (is_algorithm(definitions->items[i]->summary.name))
            add_reached(arena, catalogue, &code->all, definitions->items[i]->record);
    for (uint32_t i = 0; i < definitions->count; i++) {
        const struct definition *caller = definitions->items[i];
        for (uint32_t k = 0; k < caller->summary.symbols.count; k++)
            if (is_algorithm(caller->summary.symbols.items[k].name) &&
                !table_find(&code->all, (uintptr_t)caller->record))
                add_reached(arena, catalogue, &code->called,
                            record_of(catalogue, &record_symbols(caller->record)[k]));
    }
}

bool is_uncalled_algorithm(const struct catalogue *catalogue, const struct algorithm_code *code,
                           const void *entry) {
    uintptr_t record = (uintptr_t)record_of(catalogue, &(struct offload_symbol){.address = entry});
    return record && table_find(&code->all, record) && !table_find(&code->called, record);
}

void release_algorithm_code(struct algorithm_code *code) {
    table_release(&code->all);
    table_release(&code->called);
}
