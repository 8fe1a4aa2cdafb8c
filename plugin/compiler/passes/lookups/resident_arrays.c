// Has a copy of the kernel's loop index resident arrays with a test of their bounds, in place of a lookup.
//
//   for (i...) y[i] = x[k[i]]   =>   bytes = ofl_resident_bytes(x)
//                                    if (bytes) for (; i... && 4 * k[i] < bytes) y[i] = mapped x[k[i]]
//                                    for (; i...) y[i] = x[k[i]]
//
// An iteration whose test fails starts again in the old loop, so only a load that comes before all of its
// iteration's effects can be treated so. That keeps calls for misses out of the copy.
//
// A driver overlaps the trips of an inner loop only if it has one way out. So in such a loop a load that
// fails its test reads the array's first element instead, and the iteration starts again when the loop ends.
// Needs the root to be the kernel, and comes after preloaded_loops.
#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/analysis/induction.h"
#include "plugin/compiler/passes/lookups/loop_versioning.h"
#include "plugin/compiler/passes/lookups/windows.h"
#include "plugin/compiler/passes/optimise/hoist.h"
#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/utilities/demote.h"

enum {
    LARGEST_LOOP = 800, // in instructions
    FARTHEST_MEMBER = 4096,
    // Unless it has none left, the copy must save this many lookups, where one in an inner loop counts for
    // several.
    LEAST_SAVED = 3,
    // A loop that runs into unmapped memory must not take long to say so.
    MOST_UNTESTED_TRIPS = 1 << 20,
};

struct indexed_load {
    struct ir_value *load;
    struct window *window;
    struct ir_value *element;
    int64_t offset;
    bool needs_test; // no load that dominates it has tested the same element
};

struct plan {
    struct versioning versioning; // first, so that adapt_copy can find the rest
    struct module *module;
    const struct loop *loop;
    struct windows windows;
    LIST(struct indexed_load) loads;
    uint32_t saved;
    // By the id of a header: for a loop that is tested at its end, what must hold as it starts.
    struct ir_value **is_short;
};

static bool is_over_iterations(const struct loop *loop) {
    IR_FOR_PHIS (phi, loop->header) {
        const struct ir_value *next = ir_incoming(phi, loop->latch);
        if (next->opcode == IR_ADD &&
            (is_runtime(next->operands[0], RUNTIME_STRIDE) || is_runtime(next->operands[1], RUNTIME_STRIDE)))
            return true;
    }
    return false;
}

// UINT32_MAX if the loop is too large, or has anything during which an array could cease to be resident.
static uint32_t count_lookups(const struct loop *loop) {
    uint32_t size = 0;
    uint32_t lookups = 0;
    for (uint32_t i = 0; i < loop->blocks.count; i++) {
        IR_FOR_INSTRUCTIONS (value, loop->blocks.items[i]) {
            bool is_access = value->opcode >= IR_LOAD && value->opcode <= IR_COMPARE_EXCHANGE;
            bool acquires = value->flags & IR_VOLATILE ||
                            (value->flags & IR_ATOMIC && !(value->flags & (IR_RELAXED | IR_DEFERRED)));
            bool is_harmless = !ir_has_effect(value) || ir_is_terminator(value) || (is_access && !acquires) ||
                               is_runtime(value, RUNTIME_SET_ITERATION);
            if (!is_harmless || ++size > LARGEST_LOOP)
                return UINT32_MAX;
            lookups += is_access && !(value->flags & IR_MAPPED);
        }
    }
    return lookups;
}

// Of the two that preloaded_loops may have left, the one for preloaded ranges.
static const struct loop *choose_loop(const struct loops *loops) {
    const struct loop *chosen = NULL;
    uint32_t fewest = UINT32_MAX;
    for (uint32_t i = 0; i < loops->all.count && !loops->is_irreducible; i++) {
        uint32_t lookups =
            is_over_iterations(loops->all.items[i]) ? count_lookups(loops->all.items[i]) : UINT32_MAX;
        if (lookups < fewest) {
            chosen = loops->all.items[i];
            fewest = lookups;
        }
    }
    return chosen;
}

// A slot is the iteration's own, unless it holds a reduction.
static bool can_be_repeated(const struct plan *plan, const struct ir_value *value) {
    if (value->opcode < IR_STORE || value->opcode > IR_COMPARE_EXCHANGE)
        return true;
    return split_address(value->operands[0]).root->opcode == IR_SLOT &&
           !plan->module->request->reduction_count;
}

// By block id: whether an iteration may have had an effect when it comes to the block.
static bool *find_tainted_blocks(const struct plan *plan) {
    const struct loop *loop = plan->loop;
    bool *is_tainted = ARENA_NEW(plan->module->arena, bool, plan->versioning.function->block_count);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = 0; i < loop->blocks.count; i++) {
            const struct ir_block *block = loop->blocks.items[i];
            bool passes_on = is_tainted[block->id] && block != loop->header;
            IR_FOR_INSTRUCTIONS (value, block)
                passes_on |= !can_be_repeated(plan, value);
            for (uint32_t k = 0; k < block->last->block_count && passes_on; k++) {
                changed |= !is_tainted[block->last->blocks[k]->id];
                is_tainted[block->last->blocks[k]->id] = true;
            }
        }
    }
    is_tainted[loop->header->id] = false;
    return is_tainted;
}

static void consider(struct plan *plan, struct ir_value *load) {
    struct indexed_load indexed = {.load = load, .needs_test = true};
    indexed.element = strip_offsets(load->operands[0], &indexed.offset);
    if (ir_type_size(load->type) > 8 || !split_address(load->operands[0]).term_count ||
        (uint64_t)indexed.offset > FARTHEST_MEMBER || indexed.offset % mapped_alignment(load) ||
        !(indexed.window = window_for(&plan->windows, load, indexed.offset + ir_type_size(load->type))))
        return;
    for (uint32_t i = 0; i < plan->loads.count; i++)
        indexed.needs_test &= plan->loads.items[i].element != indexed.element ||
                              !ir_dominates(plan->loads.items[i].load->block, load->block);
    if (indexed.needs_test)
        plan->saved += plan->versioning.loops.innermost[load->block->id] == plan->loop ? 1 : LEAST_SAVED;
    LIST_PUSH(plan->module->arena, plan->loads, indexed);
}

static void find_loads(struct plan *plan) {
    const bool *is_tainted = find_tainted_blocks(plan);
    for (uint32_t i = 0; i < plan->loop->blocks.count; i++) {
        const struct ir_block *block = plan->loop->blocks.items[i];
        for (struct ir_value *value = is_tainted[block->id] ? NULL : block->first;
             value && can_be_repeated(plan, value); value = value->next)
            if (value->opcode == IR_LOAD && is_plain_access(value) && !(value->flags & IR_MAPPED))
                consider(plan, value);
    }
}

// Gives whether all of them are usable.
static struct ir_value *open_windows(struct plan *plan) {
    struct ir_function *function = plan->versioning.function;
    struct ir_value *are_usable = NULL;
    for (uint32_t i = 0; i < plan->windows.count; i++) {
        open_window(function, &plan->windows.items[i], false);
        struct ir_builder at = ir_before(function->first->last);
        are_usable = both(&at, are_usable, plan->windows.items[i].is_usable);
    }
    return are_usable;
}

static bool is_indexed(const struct plan *plan, const struct ir_value *value) {
    for (uint32_t i = 0; i < plan->loads.count; i++)
        if (plan->loads.items[i].load == value)
            return true;
    return false;
}

// Whether the loop has one branch, and nothing that a wrong value could lead astray. The host has bounded the
// address of a mapped load for any data.
static bool can_be_tested_at_end(const struct plan *plan, const struct loop *loop) {
    uint32_t branches = 0;
    for (uint32_t i = 0; i < loop->blocks.count; i++) {
        IR_FOR_INSTRUCTIONS (value, loop->blocks.items[i]) {
            branches += value->opcode == IR_BRANCH;
            if (!can_speculate(value) && value->opcode != IR_PHI && value->opcode != IR_JUMP &&
                value->opcode != IR_BRANCH && !is_indexed(plan, value) &&
                !(value->opcode == IR_LOAD && value->flags & IR_MAPPED))
                return false;
        }
    }
    return branches == 1;
}

static void choose_inner_loops(struct plan *plan) {
    struct ir_function *function = plan->versioning.function;
    plan->is_short = ARENA_NEW(function->arena, struct ir_value *, function->block_count);
    for (uint32_t i = 0; i < plan->loads.count; i++) {
        const struct loop *loop = plan->versioning.loops.innermost[plan->loads.items[i].load->block->id];
        struct loop_model model;
        if (loop == plan->loop || plan->is_short[loop->header->id] || !can_be_tested_at_end(plan, loop) ||
            !model_loop(&model, &plan->versioning.loops, loop))
            continue;
        struct ir_value *most = ir_constant(function, IR_I64, MOST_UNTESTED_TRIPS);
        plan->module->overlaps_gathers = true;
        plan->is_short[loop->header->id] =
            both(&model.at, model.is_counted, ir_compare(&model.at, IR_ULE, model.passes, most));
    }
}

static struct ir_value *copy_of(const struct loop_copy *copy, struct ir_value *value) {
    return copy->values[value->id] ? copy->values[value->id] : value;
}

// `has_strayed` is a variable, or null for a load that is tested where it stands.
static void index_directly(const struct indexed_load *indexed, const struct loop_copy *copy,
                           struct ir_value *has_strayed, struct ir_block *again) {
    struct ir_value *load = copy->values[indexed->load->id];
    struct ir_builder at = ir_before(load);
    struct ir_value *distance = distance_in(&at, indexed->window, copy_of(copy, indexed->element));
    struct ir_value *strays = ir_compare(&at, IR_UGT, distance, indexed->window->limit);
    if (has_strayed) {
        write_variable(&at, has_strayed,
                       ir_binary(&at, IR_OR, read_variable(&at, has_strayed, IR_I1), strays));
        distance = ir_select(&at, strays, ir_constant(load->block->function, IR_I64, 0), distance);
    }
    load->operands[0] =
        ir_offset(&at, ir_binary(&at, IR_OFFSET, indexed->window->mapped, distance), indexed->offset);
    load->flags |= IR_MAPPED;
    if (has_strayed || !indexed->needs_test)
        return;
    at = ir_at_end(load->block, load->location);
    ir_branch(&at, strays, again, ir_split_block(load));
}

static void leave_if(struct ir_block *from, struct ir_block *to, struct ir_value *has_strayed,
                     struct ir_block *again) {
    struct ir_block *test = ir_split_edge(from, to);
    struct ir_builder at = ir_before(test->last);
    ir_branch(&at, read_variable(&at, has_strayed, IR_I1), again, to);
    ir_remove(test->last);
}

// Returns the loop's variable.
static struct ir_value *test_at_ends(const struct plan *plan, const struct loop *loop,
                                     const struct loop_copy *copy, struct ir_block *again) {
    struct ir_value *has_strayed = new_variable(plan->versioning.function);
    struct ir_block *preheader = copy->values[loop->preheader->last->id]->block;
    struct ir_builder at = ir_before(preheader->last);
    write_variable(&at, has_strayed,
                   ir_binary_constant(&at, IR_XOR, copy_of(copy, plan->is_short[loop->header->id]), true));
    leave_if(preheader, copy->blocks[loop->header->id], has_strayed, again);
    for (uint32_t i = 0; i < loop->blocks.count; i++) {
        const struct ir_value *end = loop->blocks.items[i]->last;
        struct ir_value *copied_end = copy->values[end->id];
        for (uint32_t k = 0; k < end->block_count; k++)
            if (!loop_contains(&plan->versioning.loops, loop, end->blocks[k]))
                leave_if(copied_end->block, copied_end->blocks[k], has_strayed, again);
    }
    return has_strayed;
}

static void adapt_copy(const struct versioning *versioning, const struct loop *loop,
                       const struct loop_copy *copy) {
    const struct plan *plan = (const struct plan *)versioning;
    struct ir_function *function = versioning->function;
    struct ir_value **variables = ARENA_NEW(function->arena, struct ir_value *, function->block_count);
    struct ir_builder again = ir_at_end(ir_add_block(function), loop->header->last->location);
    ir_jump(&again, loop->header);
    IR_FOR_PHIS (phi, loop->header)
        ir_add_incoming(phi, again.block, copy->values[phi->id]);
    for (uint32_t i = 0; i < plan->loads.count; i++) {
        const struct loop *inner = versioning->loops.innermost[plan->loads.items[i].load->block->id];
        if (plan->is_short[inner->header->id] && !variables[inner->header->id])
            variables[inner->header->id] = test_at_ends(plan, inner, copy, again.block);
        index_directly(&plan->loads.items[i], copy, variables[inner->header->id], again.block);
    }
}

void index_resident_arrays(struct module *module) {
    const struct compile_options *options = module->options;
    if (!options->maps_ranges || !options->is_loop || module->kernel->traits.is_lookup_free)
        return;
    struct plan plan = {begin_versioning(module->root), .module = module};
    plan.loop = choose_loop(&plan.versioning.loops);
    if (plan.loop)
        find_loads(&plan);
    if (plan.saved < LEAST_SAVED && !(plan.saved && count_lookups(plan.loop) == plan.loads.count))
        return;
    plan.versioning.conditions[plan.loop->header->id] = open_windows(&plan);
    module->kernel->traits.has_indexed_loads = true;
    choose_inner_loops(&plan);
    plan.versioning.adapt = adapt_copy;
    add_report(module, plan.loads.items[0].load->location,
               arena_format(module->arena,
                            "%u indexed loads skip the cache's lookup when their arrays are resident",
                            plan.loads.count));
    finish_versioning(&plan.versioning);
}
