// Walks the records from a block's entry. Functions and relocations are numbered in the order that the walk
// meets them, which depends on no address, so a closure hashes alike in every run.
#include "libofl/link/closure.h"

#include "libofl/base/host_memory.h"
#include "libofl/base/symbols.h"
#include "libofl/device_library/launch_answers.h"
#include "libofl/device_library/replacements.h"
#include "libofl/link/globals.h"
#include "libofl/link/member.h"
#include "libofl/link/thread_locals.h"

#include <ofl.h>
#include <stdlib.h>
#include <string.h>

enum {
    PAGE_BYTES = 4096,
    NEAR_BYTES = 256, // few enough that a variable's count seldom depends on where the linker put it
};

// A function that the linker left null, such as one that only device code calls.
struct missing_function {
    uint32_t relocation;
    const char *name;
};

struct host_function {
    uint32_t position;
    atomic_bool is_claimed;
};

struct linker {
    const struct closure_request *request;
    struct closure *closure;
    struct failure *failure;
    struct catalogue *catalogue;
    struct arena arena;
    struct table members;         // by record
    struct table relocations;     // by address; the value is the relocation plus one
    struct table named_functions; // the addresses of the functions that the closure names
    struct table domain;          // by function and address
    struct table called_key_set;
    ir_string_list called_keys;
    member_list reached;
    struct host_code host_code;
    uint32_t resolved_count;
    bool sets_own_locale;
    LIST(struct missing_function) missing;
};

// What device code reads in place of __libc_single_threaded: iterations run at once even in such a program.
static const char never_single_threaded = 0;

// Returns whether the key is new.
static bool add_to_set(struct linker *linker, struct table *set, uint64_t key) {
    if (table_find(set, key))
        return false;
    table_put_or_jump(&linker->arena, set, key, linker);
    return true;
}

uint32_t closure_add_relocation(struct closure *closure, const void *address) {
    LIST_PUSH(&closure->arena, closure->relocations, (uintptr_t)address);
    return closure->relocations.count - 1;
}

static uint32_t relocation_with_key(struct linker *linker, uint64_t key, const void *address) {
    uintptr_t known = (uintptr_t)table_find(&linker->relocations, key);
    if (known)
        return (uint32_t)known - 1;
    uint32_t relocation = closure_add_relocation(linker->closure, address);
    table_put_or_jump(&linker->arena, &linker->relocations, key, (void *)((uintptr_t)relocation + 1));
    return relocation;
}

static uint32_t relocation_at(struct linker *linker, const void *address) {
    return relocation_with_key(linker, (uintptr_t)address, address);
}

static void add_function(struct linker *linker, struct member *member) {
    struct closure *closure = linker->closure;
    const struct offload_record *record = member->record;
    member->function = closure->functions.count;
    member->symbols = ARENA_NEW(&closure->arena, struct compile_symbol, record->symbol_count);
    struct compile_function function = {
        .code = arena_copy(&closure->arena, record->code, record->code_size),
        .code_size = record->code_size,
        .symbols = member->symbols,
        .symbol_count = record->symbol_count,
        .domain_relocation = COMPILE_NONE,
    };
    LIST_PUSH(&closure->arena, closure->functions, function);
    LIST_PUSH(&linker->arena, linker->reached, member);
    closure->hash = ir_hash(closure->hash, &record->hash, sizeof record->hash);
}

static struct member *reach(struct linker *linker, const struct offload_record *record) {
    struct member *member = table_find(&linker->members, (uintptr_t)record);
    if (member)
        return member;
    member = ARENA_NEW(&linker->arena, struct member, 1);
    member->record = record;
    member->function = COMPILE_NONE;
    table_put_or_jump(&linker->arena, &linker->members, (uintptr_t)record, member);
    bool is_readable = record_summarise(&linker->arena, record, &member->summary, linker->failure);
    if (is_readable && !(member->summary.flags & IR_FUNCTION_OUTER_CALL))
        add_function(linker, member);
    else if (is_readable)
        LIST_PUSH(&linker->arena, linker->host_code.roots, record);
    return member;
}

static const struct offload_record *record_at(const struct linker *linker, const void *address) {
    const struct definition *definition = address ? catalogue_find(linker->catalogue, address) : NULL;
    return definition ? definition->record : NULL;
}

static const struct offload_record *own_code(const struct linker *linker,
                                             const struct offload_symbol *bound) {
    return bound->callee ? bound->callee : record_at(linker, bound->address);
}

// Null if the function has no host code that others may call. A file does not give the address of a function
// that it has settled and only calls.
static const void *callable_address(const struct linker *linker, const struct offload_symbol *bound) {
    const struct definition *definition =
        bound->callee ? table_find(&linker->catalogue->by_record, (uintptr_t)bound->callee) : NULL;
    // A launch site is listed at its record.
    return bound->address || !definition || definition->address == bound->callee ? bound->address
                                                                                 : definition->address;
}

static uint32_t relocate_function(struct linker *linker, const char *name,
                                  const struct offload_symbol *bound) {
    if (bound->address) {
        add_to_set(linker, &linker->named_functions, (uintptr_t)bound->address);
        return relocation_at(linker, bound->address);
    }
    if (bound->callee)
        return relocation_at(linker, callable_address(linker, bound) ? callable_address(linker, bound)
                                                                     : bound->callee);
    uint32_t known = linker->closure->relocations.count;
    uint32_t relocation = relocation_with_key(linker, table_text_key(name), NULL);
    if (relocation == known)
        LIST_PUSH(&linker->arena, linker->missing,
                  (struct missing_function){relocation, arena_string(&linker->arena, name)});
    return relocation;
}

// Each file has its own function to locate a variable, so the address that it gives here is the identity.
static uint32_t relocate_thread_local(struct linker *linker, const struct offload_symbol *bound) {
    struct closure *closure = linker->closure;
    void *(*locate)(void) = (void *(*)(void))bound->address;
    uint32_t known = closure->relocations.count;
    uint32_t relocation = relocation_at(linker, locate());
    if (relocation == known)
        LIST_PUSH(&closure->arena, closure->thread_locals,
                  (struct thread_local_relocation){.relocation = relocation, .locate = locate});
    return relocation;
}

static uint32_t relocate_guard(struct linker *linker, const void *address) {
    struct closure *closure = linker->closure;
    uint32_t known = closure->relocations.count;
    uint32_t relocation = relocation_at(linker, address);
    if (relocation == known)
        LIST_PUSH(&closure->arena, closure->guards, relocation);
    return relocation;
}

static uint32_t relocate_symbol(struct linker *linker, const struct ir_symbol *symbol,
                                const struct offload_symbol *bound) {
    if (symbol->kind == IR_SYMBOL_FUNCTION || symbol->kind == IR_SYMBOL_OUTER_CALL)
        return relocate_function(linker, symbol->name, bound);
    if (strcmp(symbol->name, "__libc_single_threaded") == 0)
        return relocation_at(linker, &never_single_threaded);
    if (bound->address == &launch_answers)
        linker->closure->answers_relocation = relocation_at(linker, bound->address) + 1;
    if (!bound->address)
        return relocation_with_key(linker, table_text_key(symbol->name), NULL);
    if (symbol->kind == IR_SYMBOL_THREAD_LOCAL)
        return relocate_thread_local(linker, bound);
    if (strncmp(symbol->name, "_ZGVZ", strlen("_ZGVZ")) == 0)
        return relocate_guard(linker, bound->address);
    return relocation_at(linker, bound->address);
}

static uint32_t count_readable_bytes(const struct ir_symbol *symbol, uint64_t address) {
    if (!address || symbol->kind == IR_SYMBOL_FUNCTION || symbol->kind == IR_SYMBOL_OUTER_CALL)
        return 0;
    uint32_t in_page = PAGE_BYTES - address % PAGE_BYTES;
    return in_page >= NEAR_BYTES || can_read_host(address + in_page) ? NEAR_BYTES : in_page;
}

static uint32_t find_code(struct linker *linker, const struct ir_symbol *symbol,
                          const struct offload_symbol *bound) {
    if (symbol->kind != IR_SYMBOL_FUNCTION)
        return COMPILE_NONE;
    const struct offload_record *record = own_code(linker, bound);
    if (!record)
        record = record_at(linker, device_replacement(symbol->name));
    return record ? reach(linker, record)->function : COMPILE_NONE;
}

static void resolve_member(struct linker *linker, struct member *member) {
    const struct ir_summary *summary = &member->summary;
    for (uint32_t i = 0; i < summary->symbols.count; i++) {
        const struct ir_symbol *symbol = &summary->symbols.items[i];
        const struct offload_symbol *bound = &record_symbols(member->record)[i];
        member->symbols[i].relocation = relocate_symbol(linker, symbol, bound);
        member->symbols[i].function = find_code(linker, symbol, bound);
        member->symbols[i].has_host_code = member->symbols[i].function != COMPILE_NONE &&
                                           callable_address(linker, bound) && own_code(linker, bound);
        member->symbols[i].readable_bytes =
            count_readable_bytes(symbol, linker->closure->relocations.items[member->symbols[i].relocation]);
        linker->sets_own_locale |= strcmp(symbol->name, "uselocale") == 0;
        linker->closure->loops_with_privates += strcmp(symbol->name, "__offload_private") == 0;
        linker->closure->has_private_routes |= strcmp(symbol->name, "__offload_route_private") == 0;
        linker->closure->has_reduced_routes |= strcmp(symbol->name, "__offload_route_reduction") == 0;
    }
    for (uint32_t i = 0; i < summary->called_keys.count; i++)
        if (add_to_set(linker, &linker->called_key_set, table_text_key(summary->called_keys.items[i])))
            LIST_PUSH(&linker->arena, linker->called_keys, summary->called_keys.items[i]);
}

static void resolve_reached(struct linker *linker) {
    while (linker->resolved_count < linker->reached.count)
        resolve_member(linker, linker->reached.items[linker->resolved_count++]);
}

static void add_to_domain(struct linker *linker, const struct definition *definition) {
    const uint64_t identity[] = {definition->record->hash, (uintptr_t)definition->address};
    if (!add_to_set(linker, &linker->domain, ir_hash(0, identity, sizeof identity)))
        return;
    uint32_t number = reach(linker, definition->record)->function;
    if (number == COMPILE_NONE)
        return;
    struct closure *closure = linker->closure;
    struct compile_function function = closure->functions.items[number];
    bool has_another_address = function.domain_relocation != COMPILE_NONE;
    function.domain_relocation = relocation_at(linker, definition->address);
    function.cast_keys = (ir_string_list){0};
    for (uint32_t i = 0; i < definition->cast_keys.count; i++)
        LIST_PUSH(&closure->arena, function.cast_keys,
                  arena_string(&closure->arena, definition->cast_keys.items[i]));
    if (has_another_address)
        LIST_PUSH(&closure->arena, closure->functions, function);
    else
        closure->functions.items[number] = function;
}

// A function that several libraries define, inline or hidden, is listed at each of its addresses.
static bool is_listed(const struct linker *linker, const struct offload_record *record) {
    for (uint32_t i = 0; i < linker->request->listed_count; i++) {
        const struct definition *listed = catalogue_find(linker->catalogue, linker->request->listed[i]);
        for (; listed; listed = listed->same_address)
            if (listed->record->hash == record->hash)
                return true;
    }
    return false;
}

static bool is_thunk_of_listed(const struct linker *linker, const struct definition *definition) {
    if (!(definition->summary.flags & IR_FUNCTION_THUNK) || definition->record->symbol_count == 0)
        return false;
    const struct offload_record *target = own_code(linker, record_symbols(definition->record));
    return target && is_listed(linker, target);
}

// Whether it belongs to a class that is local to a function, which a list outside that function cannot name.
static bool is_local_method(const char *name) {
    bool is_thunk = strncmp(name, "_ZTh", strlen("_ZTh")) == 0;
    const char *end_of_offset = is_thunk ? strchr(name + 1, '_') : NULL;
    return end_of_offset ? end_of_offset[1] == 'Z' : strncmp(name, "_ZZ", strlen("_ZZ")) == 0;
}

static bool belongs_in_domain(const struct linker *linker, const struct definition *definition) {
    if (linker->request->has_listed_domain)
        return is_listed(linker, definition->record) || is_thunk_of_listed(linker, definition) ||
               (definition->is_address_taken && is_local_method(definition->summary.name));
    return definition->is_address_taken ||
           table_find(&linker->named_functions, (uintptr_t)definition->address);
}

// No list could name these, so they are in every domain.
static void add_replaced_methods(struct linker *linker, const char *key) {
    struct replaced_method methods[MOST_REPLACED_METHODS];
    for (uint32_t i = replaced_methods(key, methods); i-- > 0;) {
        struct definition stand_in = {.address = methods[i].address,
                                      .record = record_at(linker, methods[i].function)};
        LIST_PUSH(&linker->arena, stand_in.cast_keys, key);
        if (stand_in.record && !record_at(linker, stand_in.address))
            add_to_domain(linker, &stand_in);
    }
}

static void widen_domain(struct linker *linker) {
    if (linker->called_keys.count == 0 || !catalogue_summarise(linker->catalogue, linker->failure))
        return;
    for (uint32_t k = 0; k < linker->called_keys.count; k++) {
        const definition_list *targets = catalogue_with_key(linker->catalogue, linker->called_keys.items[k]);
        for (uint32_t i = 0; targets && i < targets->count; i++)
            if (belongs_in_domain(linker, targets->items[i]))
                add_to_domain(linker, targets->items[i]);
        add_replaced_methods(linker, linker->called_keys.items[k]);
    }
}

// A listed function with no device code is a target that runs on the host.
static void add_listed_host_functions(struct linker *linker) {
    for (uint32_t i = 0; i < linker->request->listed_count; i++) {
        const void *address = linker->request->listed[i];
        const struct offload_record *record = record_at(linker, address);
        const struct member *member = table_find(&linker->members, (uintptr_t)record);
        bool is_on_host = !record || (member && member->function == COMPILE_NONE);
        if (!address || !is_on_host || !add_to_set(linker, &linker->domain, (uintptr_t)address))
            continue;
        struct compile_function function = {.domain_relocation = relocation_at(linker, address)};
        LIST_PUSH(&linker->closure->arena, linker->closure->functions, function);
    }
}

static bool reach_entry(struct linker *linker) {
    const struct offload_record *record = record_at(linker, linker->request->entry);
    if (!record)
        return fail(linker->failure, OFL_ERROR_BUILD,
                    "a block has no device code: link its object file as the plugin wrote it, "
                    "and launch it only while its library is loaded");
    const struct ir_summary *summary = &reach(linker, record)->summary;
    if (linker->failure->code)
        return false;
    struct closure *closure = linker->closure;
    closure->entry_hash = record->hash;
    closure->name = arena_string(&closure->arena, summary->source_name);
    closure->link_name = arena_string(&closure->arena, summary->name);
    closure->location = summary->location;
    closure->location.file =
        arena_string(&closure->arena, summary->location.file ? summary->location.file : "");
    return true;
}

// Only the compiler can tell for sure. No instruction is encoded in fewer than three bytes.
static bool may_be_large(const struct closure *closure) {
    size_t bytes = 0;
    for (uint32_t i = 0; i < closure->functions.count; i++)
        bytes += closure->functions.items[i].code_size;
    return bytes / 3 > LARGEST_WHOLE_PROGRAM;
}

static void add_host_function(struct closure *closure, uint32_t relocation, uint32_t position) {
    if (table_find(&closure->host_functions, closure->relocations.items[relocation]))
        return;
    struct host_function *function = ARENA_NEW(&closure->arena, struct host_function, 1);
    function->position = position;
    table_put_or_jump(&closure->arena, &closure->host_functions, closure->relocations.items[relocation],
                      function);
}

static void index_host_functions(struct closure *closure) {
    for (uint32_t i = 0; i < closure->functions.count; i++) {
        const struct compile_function *function = &closure->functions.items[i];
        if (function->code && function->domain_relocation != COMPILE_NONE)
            add_host_function(closure, function->domain_relocation, i);
        for (uint32_t k = 0; k < function->symbol_count; k++)
            if (function->symbols[k].has_host_code)
                add_host_function(closure, function->symbols[k].relocation, function->symbols[k].function);
    }
}

static bool walk(void *argument) {
    struct linker *linker = argument;
    if (!reach_entry(linker))
        return false;
    while (!linker->failure->code && linker->resolved_count < linker->reached.count) {
        resolve_reached(linker);
        widen_domain(linker);
    }
    add_listed_host_functions(linker);
    struct linked_code code = {
        .closure = linker->closure,
        .arena = &linker->arena,
        .catalogue = linker->catalogue,
        .members = linker->reached,
        .is_loop = linker->request->is_loop,
        .failure = linker->failure,
    };
    if (!linker->failure->code)
        find_thread_needs(&code, &linker->host_code);
    find_needs_of_program(&linker->closure->needs, linker->request->entry);
    if (linker->closure->answers_relocation && linker->sets_own_locale)
        linker->closure->needs.host_reason = "it may give its thread another locale, and then use <ctype.h>";
    if (!linker->failure->code)
        relocate_thread_locals(&code, &linker->host_code);
    if (!linker->failure->code && linker->request->lists_globals)
        list_globals(&code);
    linker->closure->is_unsampled = may_be_large(linker->closure);
    if (linker->closure->is_unsampled)
        index_host_functions(linker->closure);
    return !linker->failure->code;
}

static void hash_links(struct closure *closure) {
    closure->hash =
        ir_hash(closure->hash, &closure->writes_thread_locals, sizeof closure->writes_thread_locals);
    if (closure->lane_variables.count)
        closure->hash = ir_hash(closure->hash, closure->lane_variables.items,
                                closure->lane_variables.count * sizeof *closure->lane_variables.items);
    for (uint32_t i = 0; i < closure->functions.count; i++) {
        const struct compile_function *function = &closure->functions.items[i];
        size_t symbol_bytes = function->symbol_count * sizeof *function->symbols;
        closure->hash = ir_hash(closure->hash, function->symbols, symbol_bytes);
        closure->hash = ir_hash(closure->hash, &function->code_size, sizeof function->code_size);
        closure->hash =
            ir_hash(closure->hash, &function->domain_relocation, sizeof function->domain_relocation);
        for (uint32_t k = 0; k < function->cast_keys.count; k++)
            closure->hash = ir_hash(closure->hash, function->cast_keys.items[k],
                                    strlen(function->cast_keys.items[k]) + 1);
    }
}

static void find_missing_functions(const struct linker *linker) {
    for (uint32_t i = 0; i < linker->missing.count; i++) {
        const struct missing_function *missing = &linker->missing.items[i];
        linker->closure->relocations.items[missing->relocation] = (uintptr_t)symbol_require(missing->name);
    }
}

static bool link_closure(struct linker *linker) {
    linker->catalogue = registry_open(linker->failure);
    if (!linker->catalogue)
        return false;
    linker->closure->generation = registry_generation();
    bool linked = with_arenas(&linker->arena, &linker->closure->arena, walk, linker, linker->failure);
    registry_close();
    if (!linked)
        return false;
    find_missing_functions(linker);
    hash_links(linker->closure);
    return true;
}

struct closure *closure_link(const struct closure_request *request, struct failure *failure) {
    struct closure *closure = calloc(1, sizeof *closure);
    if (!closure) {
        fail_for_memory(failure);
        return NULL;
    }
    atomic_init(&closure->references, 1);
    struct linker linker = {.request = request, .closure = closure, .failure = failure};
    bool linked = link_closure(&linker);
    table_release(&linker.members);
    table_release(&linker.relocations);
    table_release(&linker.named_functions);
    table_release(&linker.domain);
    table_release(&linker.called_key_set);
    table_release(&linker.host_code.seen);
    arena_release(&linker.arena);
    if (linked)
        return closure;
    closure_release(closure);
    return NULL;
}

struct closure *closure_with_calls(struct closure *closure, const struct compile_edge *calls,
                                   uint32_t count) {
    size_t total = (size_t)closure->reached_count + count;
    struct closure *copy = malloc(sizeof *copy + total * sizeof *calls);
    if (!copy)
        return NULL;
    struct compile_edge *reached = (struct compile_edge *)(copy + 1);
    for (size_t i = 0; i < total; i++)
        reached[i] = i < count ? calls[i] : closure->reached[i - count];
    qsort(reached, total, sizeof *reached, compare_edges);

    struct closure *whole = closure->whole ? closure->whole : closure;
    whole->references++;
    *copy = *whole;
    copy->references = 1;
    copy->is_unsampled = false;
    copy->whole = whole;
    copy->reached = reached;
    for (size_t i = 0; i < total; i++)
        if (i == 0 || compare_edges(&reached[i], &reached[copy->reached_count - 1]) != 0)
            reached[copy->reached_count++] = reached[i];
    copy->hash = ir_hash(~whole->hash, reached, copy->reached_count * sizeof *reached);
    return copy;
}

struct compile_request closure_program(const struct closure *closure) {
    return (struct compile_request){
        .functions = closure->functions.items,
        .function_count = closure->functions.count,
        .relocation_count = closure->relocations.count,
        .lane_variables = closure->lane_variables.items,
        .lane_variable_count = closure->lane_variables.count,
        .writes_thread_locals = closure->writes_thread_locals,
        .reached = closure->reached,
        .reached_count = closure->reached_count,
        .has_private_statics = closure->loops_with_privates > 0,
        .has_routes = closure->has_private_routes || closure->has_reduced_routes,
    };
}

uint32_t closure_claim_function(const struct closure *closure, const void *address) {
    struct host_function *function =
        closure->whole ? table_find(&closure->host_functions, (uintptr_t)address) : NULL;
    return function && !atomic_exchange(&function->is_claimed, true) ? function->position : COMPILE_NONE;
}

void closure_release(struct closure *closure) {
    while (closure && --closure->references == 0) {
        struct closure *whole = closure->whole;
        if (!whole) {
            table_release(&closure->host_functions);
            arena_release(&closure->arena);
        }
        free(closure);
        closure = whole;
    }
}
