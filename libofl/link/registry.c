// Registering a library only notes where its index is. The catalogue of all indexes is made when a block is
// linked, and thrown away when a library comes or goes.
#include "libofl/abi/public.h"

#include "libofl/base/loaded_objects.h"
#include "libofl/base/locks.h"
#include "libofl/base/symbols.h"
#include "libofl/link/registry.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct module {
    const struct offload_index_entry *index;
    size_t count;
    bool is_opened;
    struct module *next;
};

static struct module *modules;
static bool lost_a_module;
static _Atomic uint64_t generation;
static struct catalogue current;
static _Thread_local bool may_be_loading;

static void discard_catalogue(void) {
    table_release(&current.by_address);
    table_release(&current.by_record);
    table_release(&current.by_key);
    arena_release(&current.arena);
    current = (struct catalogue){0};
}

// The link that holds the module with this index, or the null one at the end of the list.
static struct module **find_module(const struct offload_index_entry *index) {
    struct module **link = &modules;
    while (*link && (*link)->index != index)
        link = &(*link)->next;
    return link;
}

EXPORT void __offload_register(const struct offload_index_entry *index, size_t bytes) {
    if (bytes == 0)
        return;
    may_be_loading = is_inside_dlopen();
    lock(LOCK_REGISTRY);
    struct module **link = find_module(index);
    if (!*link) {
        *link = malloc(sizeof **link);
        if (*link)
            **link =
                (struct module){.index = index, .count = bytes / sizeof *index, .is_opened = may_be_loading};
        else
            lost_a_module = true;
        discard_catalogue();
        generation++;
    }
    unlock(LOCK_REGISTRY);
}

EXPORT void __offload_unregister(const struct offload_index_entry *index) {
    lock(LOCK_REGISTRY);
    struct module **link = find_module(index);
    struct module *module = *link;
    if (module) {
        *link = module->next;
        free(module);
        discard_catalogue();
        generation++;
    }
    unlock(LOCK_REGISTRY);
}

uint64_t registry_generation(void) {
    return generation;
}

bool registry_is_loading(void) {
    may_be_loading = may_be_loading && is_inside_dlopen();
    return may_be_loading;
}

const struct offload_symbol *record_symbols(const struct offload_record *record) {
    return (const struct offload_symbol *)(record + 1);
}

static bool check_intact(const char *problem, struct failure *failure) {
    return !problem || fail(failure, OFL_ERROR_BUILD, "the program's device code is damaged: %s", problem);
}

bool record_summarise(struct arena *arena, const struct offload_record *record, struct ir_summary *summary,
                      struct failure *failure) {
    if (record->version > IR_FORMAT_VERSION)
        return fail(failure, OFL_ERROR_BUILD,
                    "the program has device code in format %u, and this libofl reads formats up to %d: "
                    "install a newer libofl, or rebuild the program and its libraries with this one's plugin",
                    record->version, IR_FORMAT_VERSION);
    *summary = (struct ir_summary){0};
    const char *problem = ir_decode_summary(arena, record->code, record->code_size, summary);
    if (!problem && summary->symbols.count != record->symbol_count)
        problem = "its table of symbols has the wrong size";
    return check_intact(problem, failure);
}

bool record_decode(struct arena *arena, const struct offload_record *record, struct ir_function **function,
                   struct failure *failure) {
    return check_intact(ir_decode(arena, record->code, record->code_size, function), failure);
}

struct definition *catalogue_find(const struct catalogue *catalogue, const void *address) {
    return table_find(&catalogue->by_address, (uintptr_t)address);
}

static struct definition *define(struct catalogue *catalogue, const void *address,
                                 const struct offload_record *record) {
    struct definition *definition = ARENA_NEW(&catalogue->arena, struct definition, 1);
    definition->address = address;
    definition->record = record;
    LIST_PUSH(&catalogue->arena, catalogue->definitions, definition);
    struct definition *first = catalogue_find(catalogue, address);
    if (first) {
        definition->same_address = first->same_address;
        first->same_address = definition;
    } else {
        table_put_or_jump(&catalogue->arena, &catalogue->by_address, (uintptr_t)address, definition);
    }
    if (!table_find(&catalogue->by_record, (uintptr_t)record))
        table_put_or_jump(&catalogue->arena, &catalogue->by_record, (uintptr_t)record, definition);
    return definition;
}

static bool define_all(void *argument) {
    const struct symbol_stubs *stubs = argument;
    struct catalogue *catalogue = &current;
    for (const struct module *module = modules; module; module = module->next)
        for (size_t i = 0; i < module->count; i++)
            if (module->index[i].address)
                define(catalogue, module->index[i].address, module->index[i].record)->is_opened =
                    module->is_opened;
    for (size_t i = 0; i < stubs->count; i++) {
        const struct definition *target = catalogue_find(catalogue, stubs->items[i].target);
        for (; target; target = target->same_address)
            define(catalogue, stubs->items[i].stub, target->record)->is_stub = true;
    }
    catalogue->is_indexed = true;
    return true;
}

struct catalogue *registry_open(struct failure *failure) {
    struct symbol_stubs stubs = symbol_stubs();
    lock(LOCK_REGISTRY);
    if (lost_a_module)
        fail_for_memory(failure);
    else if (current.is_indexed || with_arenas(&current.arena, NULL, define_all, &stubs, failure))
        return &current;
    discard_catalogue();
    unlock(LOCK_REGISTRY);
    return NULL;
}

void registry_close(void) {
    unlock(LOCK_REGISTRY);
}

const definition_list *catalogue_with_key(const struct catalogue *catalogue, const char *key) {
    return table_find(&catalogue->by_key, table_text_key(key));
}

static void list_under_key(struct catalogue *catalogue, const char *key, struct definition *definition) {
    definition_list *list = table_find(&catalogue->by_key, table_text_key(key));
    if (!list) {
        list = ARENA_NEW(&catalogue->arena, definition_list, 1);
        table_put_or_jump(&catalogue->arena, &catalogue->by_key, table_text_key(key), list);
    }
    LIST_PUSH(&catalogue->arena, *list, definition);
}

// Its functions have their addresses taken, but only by its own tables, so no domain needs them. Linked
// statically, it has no index of its own to be known by.
bool is_in_device_library(const struct ir_summary *summary) {
    static const char folder[] = "libofl/device_library/";
    return summary->location.file && strncmp(summary->location.file, folder, strlen(folder)) == 0;
}

// A program finds the C functions of a library that it has opened by name, which no compiler sees.
static bool may_be_looked_up(const struct definition *definition) {
    const char *name = definition->summary.name;
    struct dl_phdr_info library;
    return definition->is_opened && strncmp(name, "_Z", 2) != 0 && object_at(definition->address, &library) &&
           object_exports(&library, name);
}

struct summariser {
    struct catalogue *catalogue;
    struct table taken_names;
    struct failure *failure;
};

// Lists the entry under its function's name.
static void note_taken_name(struct summariser *summariser, const char *entry) {
    struct arena *arena = &summariser->catalogue->arena;
    uint64_t name = table_text_key(arena_format(arena, "%.*s", (int)strcspn(entry, " "), entry));
    ir_string_list *keys = table_find(&summariser->taken_names, name);
    if (!keys) {
        keys = ARENA_NEW(arena, ir_string_list, 1);
        table_put_or_jump(arena, &summariser->taken_names, name, keys);
    }
    if (strchr(entry, ' '))
        LIST_PUSH(arena, *keys, strchr(entry, ' ') + 1);
}

static bool summarise_all(void *argument) {
    struct summariser *summariser = argument;
    struct catalogue *catalogue = summariser->catalogue;
    for (const struct module *module = modules; module; module = module->next)
        for (size_t i = 0; i < module->count; i++)
            if (!module->index[i].address && module->index[i].name)
                note_taken_name(summariser, module->index[i].name);
    for (uint32_t i = 0; i < catalogue->definitions.count; i++) {
        struct definition *definition = catalogue->definitions.items[i];
        const struct ir_summary *summary = &definition->summary;
        if (!record_summarise(&catalogue->arena, definition->record, &definition->summary,
                              summariser->failure))
            return false;
        if (is_in_device_library(summary))
            continue;
        const ir_string_list *cast_keys = table_find(&summariser->taken_names, table_text_key(summary->name));
        definition->is_address_taken = definition->is_stub || (summary->flags & IR_FUNCTION_ADDRESS_TAKEN) ||
                                       cast_keys || may_be_looked_up(definition);
        for (uint32_t k = 0; k < summary->keys.count; k++)
            list_under_key(catalogue, summary->keys.items[k], definition);
        definition->cast_keys = cast_keys ? *cast_keys : (ir_string_list){0};
        for (uint32_t k = 0; k < definition->cast_keys.count; k++)
            list_under_key(catalogue, definition->cast_keys.items[k], definition);
    }
    return true;
}

bool catalogue_summarise(struct catalogue *catalogue, struct failure *failure) {
    if (catalogue->is_summarised)
        return true;
    struct summariser summariser = {.catalogue = catalogue, .failure = failure};
    table_release(&catalogue->by_key);
    catalogue->is_summarised = with_arenas(&catalogue->arena, NULL, summarise_all, &summariser, failure);
    table_release(&summariser.taken_names);
    return catalogue->is_summarised;
}

static const struct definition *find_summarised(struct catalogue *catalogue, const void *address) {
    struct failure ignored = {0};
    const struct definition *definition = catalogue_find(catalogue, address);
    return definition && catalogue_summarise(catalogue, &ignored) ? definition : NULL;
}

void registry_name(const void *address, bool for_people, char *to, size_t size) {
    struct failure ignored = {0};
    struct catalogue *catalogue = registry_open(&ignored);
    if (catalogue) {
        const struct definition *found = find_summarised(catalogue, address);
        if (found)
            snprintf(to, size, "%s", for_people ? found->summary.source_name : found->summary.name);
        registry_close();
        if (found)
            return;
    }
    const char *name = symbol_at(address);
    if (!name)
        snprintf(to, size, "%p", address);
    else if (for_people)
        symbol_demangle(name, to, size);
    else
        snprintf(to, size, "%s", name);
}
