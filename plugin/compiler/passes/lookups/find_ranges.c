// Describes the accesses whose addresses follow from the launch's counters and arguments, so that the host
// can send their memory ahead.
//
//   for (k = 0; k < n; k++) load a + 4 * (x + k)   =>   kernel_access: argument 0 + 4 * (x + counter(0, 1,
//   n))
//
// Each such access gets the number of its range, plus one, as its `index`. A kernel that can wait for the
// host or another iteration gets none, because its memory may be unmapped or replaced while it runs.
//
// Atomic operations get ranges only if that leaves the kernel with no lookups, under ASSUME_RESIDENT_WORDS.
// They have another use for `index`, so they are mapped at once. Needs the root to be `iteration`, with its
// fixed loads fetched.
#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/passes/lookups/lookup_free.h"
#include "plugin/compiler/passes/lookups/terms.h"
#include "plugin/compiler/passes/passes.h"

// Past so many blocks, the walks below would take long.
enum { MOST_BLOCKS = 2000, FARTHEST_IN_RANGE = 4096, LONGEST_BRIEF_ITERATION = 64 };

struct search {
    struct module *module;
    struct loops loops;
    struct terms terms;
    const bool *is_doomed;
    uint32_t *reach;    // by block id: a term that is true whenever the block runs
    uint32_t *visitors; // by block id: one more than the id of the last block whose walk came by
    LIST(struct address) ranges;
    ir_value_list atomics; // those that are not of slots
};

// Whether all that pass the block's dominator, and do not fail, come to it.
static bool rejoins(const struct search *work, const struct ir_block *block) {
    ir_block_list pending = {0};
    LIST_PUSH(work->module->arena, pending, block->dominator);
    while (pending.count) {
        const struct ir_block *next = pending.items[--pending.count];
        if (next == block || work->is_doomed[next->id] || work->visitors[next->id] == block->id + 1)
            continue;
        work->visitors[next->id] = block->id + 1;
        if (next->last->opcode == IR_RETURN)
            return false;
        for (uint32_t i = 0; i < next->last->block_count; i++)
            LIST_PUSH(work->module->arena, pending, next->last->blocks[i]);
    }
    return true;
}

// Whether the loop's counter tells how many trips it makes, and not only how many it could.
static bool runs_to_its_bound(const struct search *work, const struct loop *loop) {
    return count_exits(&work->loops, loop, work->is_doomed) == 1 && work->terms.is_counted[loop->header->id];
}

// What else must hold for the block to run, once its dominator has.
static uint32_t condition_of(struct search *work, const struct ir_block *block) {
    const struct loop *loop = work->loops.innermost[block->id];
    if (loop && loop->header == block)
        return runs_to_its_bound(work, loop) ? TERM_TRUE : TERM_MAYBE;
    if (rejoins(work, block))
        return TERM_TRUE;
    const struct ir_value *way_in = block->dominator->last;
    if (block->predecessors.count > 1 || way_in->opcode != IR_BRANCH)
        return TERM_MAYBE;
    uint32_t condition = condition_term(&work->terms, way_in->operands[0], way_in->block);
    return way_in->blocks[0] == block ? condition : binary_term(&work->terms, IR_XOR, condition, TERM_TRUE);
}

static uint32_t reach_of(struct search *work, const struct ir_block *block) {
    if (!block->dominator)
        return TERM_TRUE;
    uint32_t condition = condition_of(work, block);
    const struct ir_block *above = block->dominator;
    if (condition != TERM_TRUE)
        return binary_term(&work->terms, IR_AND, work->reach[above->id], condition);
    // What follows a loop is as certain as what comes before it.
    const struct loop *loop = work->loops.innermost[above->id];
    if (loop && !loop_contains(&work->loops, loop, block))
        above = loop->preheader;
    return work->reach[above->id];
}

// KERNEL_MOST_RANGES if there are too many.
static uint32_t range_of(struct search *work, struct ir_value *pointer) {
    struct address address = split_address(pointer);
    for (uint32_t i = 0; i < work->ranges.count; i++) {
        uint64_t distance = (uint64_t)address.constant - (uint64_t)work->ranges.items[i].constant;
        if (differ_by_constant(&work->ranges.items[i], &address) &&
            distance + FARTHEST_IN_RANGE <= 2 * FARTHEST_IN_RANGE)
            return i;
    }
    // The last few are kept for arrays that have none yet. An access of another widens one that it has.
    for (uint32_t i = work->ranges.count; work->ranges.count >= KERNEL_MOST_RANGES * 3 / 4 && i-- > 0;)
        if (work->ranges.items[i].root == address.root)
            return i;
    if (work->ranges.count == KERNEL_MOST_RANGES)
        return KERNEL_MOST_RANGES;
    LIST_PUSH(work->module->arena, work->ranges, address);
    return work->ranges.count - 1;
}

// Returns whether it could. A pure load may yet move to where its block's conditions do not hold.
static bool describe_access(struct search *work, struct ir_value *access) {
    struct kernel *kernel = work->module->kernel;
    uint32_t bytes = ir_type_size(accessed_type(access));
    uint32_t address = term_of(&work->terms, access->operands[0], access->block);
    if (!address || bytes > 8 || access->flags & IR_PURE || kernel->accesses.count == KERNEL_MOST_ACCESSES)
        return false;
    uint32_t range = range_of(work, access->operands[0]);
    if (range == KERNEL_MOST_RANGES)
        return false;
    if (is_plain_access(access))
        access->index = range + 1;
    LIST_PUSH(work->module->arena, kernel->accesses,
              {address, work->reach[access->block->id], range, bytes, mapped_alignment(access),
               access->opcode != IR_LOAD, !is_plain_access(access)});
    return true;
}

// Returns whether the kernel can do without lookups for them. A captured variable is hardly ever resident.
static bool describe_atomics(struct search *work) {
    struct kernel *kernel = work->module->kernel;
    uint32_t plain_count = kernel->accesses.count;
    bool are_described = true;
    for (uint32_t i = 0; i < work->atomics.count && are_described; i++) {
        struct ir_value *atomic = work->atomics.items[i];
        are_described = !work->is_doomed[atomic->block->id] &&
                        !is_runtime(split_address(atomic->operands[0]).root, RUNTIME_CHAIN) &&
                        describe_access(work, atomic);
    }
    if (are_described && (!work->atomics.count || work->module->options->assumptions & ASSUME_RESIDENT_WORDS))
        return true;
    kernel->traits.has_resident_form = are_described;
    kernel->accesses.count = plain_count;
    return false;
}

// Theirs are the last of the kernel's accesses.
static void map_atomics(const struct search *work) {
    const struct kernel *kernel = work->module->kernel;
    for (uint32_t i = 0; i < work->atomics.count; i++) {
        struct ir_value *atomic = work->atomics.items[i];
        uint32_t range = kernel->accesses.items[kernel->accesses.count - work->atomics.count + i].range;
        atomic->operands[0] = mapped_address(atomic, range);
        atomic->flags |= IR_MAPPED;
    }
}

// Gives the kernel the terms that its accesses need. If they are too many, it gets no ranges.
static bool keep_terms(const struct search *work) {
    struct kernel *kernel = work->module->kernel;
    struct kernel_access *accesses = kernel->accesses.items;
    struct kernel_term *terms = work->terms.all.items;
    uint32_t count = work->terms.all.count;
    bool *is_needed = ARENA_NEW(work->module->arena, bool, count);
    uint32_t *positions = ARENA_NEW(work->module->arena, uint32_t, count);
    for (uint32_t i = 0; i < kernel->accesses.count; i++)
        is_needed[accesses[i].address] = is_needed[accesses[i].is_reached] = true;
    for (uint32_t i = count; i-- > 0;)
        for (uint32_t k = 0; k < 3 && is_needed[i]; k++)
            is_needed[terms[i].operands[k]] = true;
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t k = 0; k < 3; k++)
            terms[i].operands[k] = positions[terms[i].operands[k]];
        positions[i] = kernel->terms.count;
        if (is_needed[i])
            LIST_PUSH(work->module->arena, kernel->terms, terms[i]);
    }
    for (uint32_t i = 0; i < kernel->accesses.count; i++) {
        accesses[i].address = positions[accesses[i].address];
        accesses[i].is_reached = positions[accesses[i].is_reached];
    }
    if (kernel->terms.count <= KERNEL_MOST_TERMS)
        return true;
    kernel->terms.count = kernel->accesses.count = 0;
    return false;
}

static void describe_accesses(struct search *work, bool reads_clamps) {
    struct module *module = work->module;
    struct ir_function *iteration = module->root;
    module->kernel->accesses.count = work->ranges.count = 0;
    work->terms = find_terms(iteration, &work->loops, reads_clamps);
    work->reach = ARENA_NEW(module->arena, uint32_t, iteration->block_count);
    work->visitors = ARENA_NEW(module->arena, uint32_t, iteration->block_count);
    IR_FOR_BLOCKS (block, iteration) {
        if (work->is_doomed[block->id])
            continue;
        work->reach[block->id] = reach_of(work, block);
        IR_FOR_INSTRUCTIONS (value, block) {
            if (!is_plain_access(value))
                continue;
            value->index = 0;
            describe_access(work, value);
        }
    }
}

void find_ranges(struct module *module) {
    struct ir_function *iteration = module->root;
    if (!module->options->finds_ranges || find_effects(iteration, UINT32_MAX).may_wait)
        return;
    simplify(iteration);
    struct search work = {module, .loops = find_loops(iteration)};
    if (work.loops.is_irreducible || iteration->last->order > MOST_BLOCKS)
        return;
    work.is_doomed = find_doomed_blocks(iteration);
    IR_FOR_ALL_INSTRUCTIONS (value, iteration)
        if (value->flags & IR_NEVER_WAITS && split_address(value->operands[0]).root->opcode != IR_SLOT)
            LIST_PUSH(module->arena, work.atomics, value);
    bool may_drop_lookups = module->options->assumptions & ASSUME_NO_LOOKUPS;
    describe_accesses(&work, may_drop_lookups);
    bool drops_lookups = may_drop_lookups && can_drop_lookups(module) && describe_atomics(&work);
    // Little of a clamped index's range may be used. If it is not preloaded, its loop loses the others too.
    if (!drops_lookups && work.terms.has_clamps)
        describe_accesses(&work, false);
    if (!keep_terms(&work) || !drops_lookups)
        return;
    module->kernel->traits.is_lookup_free = true;
    module->kernel->traits.is_brief =
        !work.loops.all.count && ir_count_instructions(iteration) <= LONGEST_BRIEF_ITERATION;
    map_atomics(&work);
}
