// Links each function that a stream calls out of the plugin's view, to see what globals it uses. The plugin
// has compared the uses that it could see with each other, so here one of each pair is such a function's.
//
// Code with no IR may keep anything in its globals, so each library of it counts as one that every call
// writes.
#include "libofl/abi/public.h"

#include "libofl/abi/stream.h"
#include "libofl/base/large_stack.h"
#include "libofl/base/loaded_objects.h"
#include "libofl/base/locks.h"
#include "libofl/base/symbols.h"
#include "libofl/link/closure.h"
#include "libofl/link/registry.h"

#include <stdarg.h>
#include <string.h>

enum { PARTS_ARE_APART = 1, PARTS_SHARE };

struct use {
    uint32_t flags;
    const void *address;
    const char *name; // null if the plugin has seen it
    bool is_library;
};

struct question {
    const char *file;
    uint32_t line;
    uint32_t count;
    va_list arguments;
    struct arena arena;
    LIST(struct use) uses;
    uintptr_t verdict;
};

static struct table verdicts; // by the hash of a question; under LOCK_BLOCKS

// A replicated stage has declared that its calls may come in any order.
static void add_library(struct question *question, uint32_t flags, const void *function) {
    struct symbol_stubs stubs = symbol_stubs();
    for (size_t i = 0; i < stubs.count; i++)
        function = stubs.items[i].stub == function ? stubs.items[i].target : function;
    struct dl_phdr_info object;
    if (flags & OFFLOAD_USE_IS_REPLICATED || !object_at(function, &object) || is_system_object(&object))
        return;
    // A sanitizer, or a library that is preloaded, may stand in for the C library.
    const char *name = symbol_at(function);
    if (name && is_system_symbol(name))
        return;
    struct use use = {(flags & ~OFFLOAD_USE_CALLS) | OFFLOAD_USE_WRITES, object.dlpi_phdr,
                      *object.dlpi_name ? basename(object.dlpi_name) : "the executable", true};
    for (uint32_t i = 0; i < question->uses.count; i++)
        if (question->uses.items[i].address == use.address && question->uses.items[i].flags == use.flags)
            return;
    LIST_PUSH(&question->arena, question->uses, use);
}

// Null if the function cannot be linked, as when it has no IR.
static struct closure *link_with_globals(const void *function) {
    struct failure ignored;
    failure_clear(&ignored);
    return closure_link(&(struct closure_request){.entry = function, .lists_globals = true}, &ignored);
}

static void add_uses_of_function(struct question *question, struct use call) {
    struct closure *closure = link_with_globals(call.address);
    if (!closure) {
        add_library(question, call.flags, call.address);
        return;
    }
    call.flags |= closure->needs.takes_locks ? OFFLOAD_USE_IS_LOCKED : 0;
    for (uint32_t i = 0; i < closure->globals.count; i++) {
        const struct global_use *global = &closure->globals.items[i];
        uint32_t flags = call.flags | (global->is_updated ? OFFLOAD_USE_WRITES : 0) |
                         (global->is_updated && !global->is_written ? OFFLOAD_USE_IS_LOCKED : 0);
        LIST_PUSH(&question->arena, question->uses,
                  {flags, global->address, arena_string(&question->arena, global->name), false});
    }
    for (uint32_t i = 0; i < closure->opaque_callees.count; i++)
        add_library(question, call.flags, closure->opaque_callees.items[i]);
    closure_release(closure);
}

// An object stands behind each global in which the function may have left its address.
static void add_holders(struct question *question, struct use use) {
    struct closure *closure = link_with_globals(use.address);
    if (!closure)
        return;
    for (uint32_t i = 0; i < closure->globals.count; i++)
        if (closure->globals.items[i].may_get_argument)
            LIST_PUSH(&question->arena, question->uses,
                      {use.flags, closure->globals.items[i].address, NULL, false});
    closure_release(closure);
}

struct key_search {
    struct question *question;
    struct use call;
    struct catalogue *catalogue;
};

static bool add_targets(void *argument) {
    const struct key_search *search = argument;
    const definition_list *targets = catalogue_with_key(search->catalogue, search->call.address);
    uint32_t flags = search->call.flags ^ OFFLOAD_USE_CALLS_BY_KEY ^ OFFLOAD_USE_CALLS;
    for (uint32_t i = 0; targets && i < targets->count; i++)
        if (targets->items[i]->is_address_taken)
            LIST_PUSH(&search->question->arena, search->question->uses,
                      {flags, targets->items[i]->address, NULL, false});
    return true;
}

// The registry has to be closed again even if memory runs out.
static void add_calls_with_key(struct question *question, struct use call) {
    struct failure ignored;
    failure_clear(&ignored);
    struct key_search search = {question, call, registry_open(&ignored)};
    if (!search.catalogue)
        return;
    if (catalogue_summarise(search.catalogue, &ignored))
        with_arenas(&question->arena, NULL, add_targets, &search, &ignored);
    registry_close();
}

static uint32_t part_of(const struct use *use) {
    return use->flags >> OFFLOAD_USE_PART_SHIFT;
}

static bool is_only_read(const struct question *question, const struct use *use) {
    for (const struct use *other = question->uses.items; other < question->uses.items + question->uses.count;
         other++)
        if (other->address == use->address && part_of(other) == part_of(use) &&
            other->flags & OFFLOAD_USE_WRITES)
            return false;
    return true;
}

// Parts may update under a lock in any order, but a later one that only reads would see the work of later
// items. Replicas print in any order, as the program has asked.
static bool disturbs(const struct question *question, const struct use *write, const struct use *other) {
    if (write->address != other->address || (!write->name && !other->name) ||
        !(write->flags & OFFLOAD_USE_WRITES))
        return false;
    if (write->flags & OFFLOAD_USE_IS_LOCKED)
        return part_of(other) > part_of(write) && is_only_read(question, other);
    return part_of(write) != part_of(other) || (write->name && write->flags & OFFLOAD_USE_IS_REPLICATED &&
                                                (uintptr_t)write->address > OFFLOAD_STATE_OF_RANDOM);
}

static const struct use *find_shared(struct question *question) {
    for (uint32_t i = 0; i < question->count; i++)
        if (question->uses.items[i].flags & OFFLOAD_USE_CALLS_BY_KEY)
            add_calls_with_key(question, question->uses.items[i]);
    for (uint32_t i = 0, count = question->uses.count; i < count; i++)
        if (question->uses.items[i].flags & OFFLOAD_USE_CALLS)
            add_uses_of_function(question, question->uses.items[i]);
        else if (question->uses.items[i].flags & OFFLOAD_USE_IS_KEPT)
            add_holders(question, question->uses.items[i]);
    const struct use *uses = question->uses.items;
    for (uint32_t i = 0; i < question->uses.count; i++)
        for (uint32_t k = 0; k < question->uses.count; k++)
            if (disturbs(question, &uses[i], &uses[k]))
                return &uses[uses[i].name ? i : k];
    return NULL;
}

static bool answer(void *argument) {
    struct question *question = argument;
    uint64_t key = ir_hash(registry_generation(), &question->line, sizeof question->line);
    for (uint32_t i = 0; i < question->count; i++) {
        uint32_t flags = va_arg(question->arguments, uint32_t);
        const void *address = va_arg(question->arguments, const void *);
        LIST_PUSH(&question->arena, question->uses, {flags, address, NULL, false});
        key = ir_hash(key, (uint64_t[]){flags, (uintptr_t)address}, 2 * sizeof(uint64_t));
    }
    lock(LOCK_BLOCKS);
    question->verdict = (uintptr_t)table_find(&verdicts, key);
    unlock(LOCK_BLOCKS);
    if (question->verdict)
        return true;
    const struct use *shared = find_shared(question);
    question->verdict = shared ? PARTS_SHARE : PARTS_ARE_APART;
    if (shared && shared->is_library) {
        note("%s:%u: this stream runs one item at a time: two of its parts call code in %s that was built "
             "without the plugin; if the calls share nothing, give one of the stages Replicate(1)",
             question->file, question->line, shared->name);
    } else if (shared) {
        char name[256];
        symbol_demangle(shared->name, name, sizeof name);
        note("%s:%u: this stream runs one item at a time: a function that it calls shares '%s' with another "
             "part or item",
             question->file, question->line, name);
    }
    lock(LOCK_BLOCKS);
    table_put(&verdicts, key, (void *)question->verdict);
    unlock(LOCK_BLOCKS);
    return true;
}

static void answer_in_arena(void *argument) {
    struct question *question = argument;
    struct failure ignored;
    failure_clear(&ignored);
    with_arenas(&question->arena, NULL, answer, question, &ignored);
    arena_release(&question->arena);
}

EXPORT int __offload_stream_shares_globals(const char *file, uint32_t line, uint32_t use_count, ...) {
    struct question question = {.file = file, .line = line, .count = use_count};
    va_start(question.arguments, use_count);
    call_on_large_stack(answer_in_arena, &question);
    va_end(question.arguments);
    return question.verdict != PARTS_ARE_APART;
}
