// Links each block at its first launch, and again after a library has come or gone.
#include "libofl/link/blocks.h"

#include "libofl/base/clock.h"
#include "libofl/base/exceptions.h"
#include "libofl/base/locks.h"
#include "libofl/base/trace.h"
#include "libofl/link/registry.h"

#include <stdlib.h>
#include <string.h>

static struct table closures; // by the entry's address and the listed domain
static struct table blocks;   // by the hash of the entry's code
static _Atomic(struct block *) newest;

struct block *blocks_newest(void) {
    return newest;
}

static struct block *find_or_add_block(const struct closure *closure) {
    struct block *block = table_find(&blocks, closure->entry_hash);
    if (block)
        return block;
    block = calloc(1, sizeof *block);
    if (!block)
        return NULL;
    block->name = strdup(closure->link_name);
    block->file = strdup(closure->location.file);
    block->line = closure->location.line;
    if (!block->name || !block->file || !table_put(&blocks, closure->entry_hash, block)) {
        free(block->name);
        free(block->file);
        free(block);
        return NULL;
    }
    block->next = newest;
    newest = block;
    return block;
}

static struct closure *find_current(uint64_t key) {
    lock(LOCK_BLOCKS);
    struct closure *closure = table_find(&closures, key);
    if (closure && closure->generation == registry_generation())
        closure->references++;
    else
        closure = NULL;
    unlock(LOCK_BLOCKS);
    return closure;
}

static bool remember(uint64_t key, struct closure *closure) {
    lock(LOCK_BLOCKS);
    struct closure *outdated = table_find(&closures, key);
    closure->block = find_or_add_block(closure);
    closure->key = key;
    bool done = closure->block && table_put(&closures, key, closure);
    if (done) {
        closure->references++;
        closure_release(outdated);
    }
    unlock(LOCK_BLOCKS);
    return done;
}

struct closure *block_closure(const struct closure_request *request, struct failure *failure) {
    uint64_t key = (uintptr_t)request->entry;
    if (request->listed_count > 0)
        key = ir_hash(key, request->listed, request->listed_count * sizeof *request->listed);
    struct closure *closure = find_current(key);
    if (closure)
        return closure;
    int64_t start = clock_now();
    closure = closure_link(request, failure);
    exceptions_find_runtime();
    if (!closure)
        return NULL;
    if (!remember(key, closure)) {
        closure_release(closure);
        fail_for_memory(failure);
        return NULL;
    }
    trace_span("build", "link", start, &closure->location);
    return closure;
}

struct closure *block_add_calls(struct closure *closure, const struct compile_edge *calls, uint32_t count) {
    lock(LOCK_BLOCKS);
    struct closure *current = table_find(&closures, closure->key);
    bool is_current = current->generation == closure->generation;
    struct closure *wider = closure_with_calls(is_current ? current : closure, calls, count);
    if (wider && is_current && table_put(&closures, closure->key, wider)) {
        wider->references++;
        closure_release(current);
    }
    unlock(LOCK_BLOCKS);
    return wider;
}
