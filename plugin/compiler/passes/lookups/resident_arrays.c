// Has a copy of the kernel's loop index resident arrays with a test of their bounds, in place of a lookup.
//
//   for (i...) y[i] = x[k[i]]   =>   bytes = ofl_resident_bytes(x)
//                                    if (bytes) for (; i... && 4 * k[i] < bytes) y[i] = mapped x[k[i]]
//                                    for (; i...) y[i] = x[k[i]]
//
// An iteration whose test fails starts again in the old loop, so only a load that comes before all of its
// iteration's effects can be treated so. That keeps calls for misses out of the copy. Needs the root to be
// the kernel, and comes after preloaded_loops.
#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/passes/lookups/loop_versioning.h"
#include "plugin/compiler/passes/passes.h"

enum {
    LARGEST_LOOP = 800, // in instructions
    MOST_ARRAYS = 8,    // each holds two words in registers
    FARTHEST_MEMBER = 4096,
    // The copy must save this many lookups, where one in an inner loop counts for several.
    LEAST_SAVED = 3,
};

struct array {
    struct ir_value *root;
    uint32_t alignment;
    int64_t element_bytes;   // from an element's address to the end of its last member that is loaded
    struct ir_value *limit;  // of an element's distance from the root
    struct ir_value *mapped; // the root's address on the device
};

struct indexed_load {
    struct ir_value *load;
    struct array *array;
    struct ir_value *element;
    int64_t offset;
    bool needs_test; // no load that dominates it has tested the same element
};

struct plan {
    struct versioning versioning; // first, so that adapt_copy can find the rest
    const struct module *module;
    const struct loop *loop;
    struct array arrays[MOST_ARRAYS];
    uint32_t array_count;
    LIST(struct indexed_load) loads;
    uint32_t saved;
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

// Null unless the pointer is fixed for the launch, and there is room for another.
static struct array *array_at(struct plan *plan, struct ir_value *root) {
    const struct ir_value *source = root->opcode == IR_BITCAST ? root->operands[0] : root;
    bool is_fixed =
        source->opcode == IR_RELOCATION || is_runtime(source, RUNTIME_ARGUMENT) || source->flags & IR_PURE;
    if (!is_fixed || (root->block && root->block != plan->versioning.function->first))
        return NULL;
    for (struct array *array = plan->arrays; array < plan->arrays + plan->array_count; array++)
        if (array->root == root || (root->opcode == IR_RELOCATION && array->root->opcode == IR_RELOCATION &&
                                    array->root->index == root->index))
            return array;
    if (plan->array_count == MOST_ARRAYS)
        return NULL;
    plan->arrays[plan->array_count] = (struct array){.root = root, .alignment = 1};
    return &plan->arrays[plan->array_count++];
}

static void consider(struct plan *plan, struct ir_value *load) {
    struct address address = split_address(load->operands[0]);
    struct indexed_load indexed = {.load = load, .needs_test = true};
    indexed.element = strip_offsets(load->operands[0], &indexed.offset);
    uint32_t alignment = mapped_alignment(load);
    uint64_t steps = (uint64_t)address.constant;
    for (uint32_t i = 0; i < address.term_count; i++)
        steps |= address.terms[i].scale;
    if (ir_type_size(load->type) > 8 || !address.term_count || steps % alignment ||
        (uint64_t)indexed.offset > FARTHEST_MEMBER || !(indexed.array = array_at(plan, address.root)))
        return;
    struct array *array = indexed.array;
    int64_t end = indexed.offset + ir_type_size(load->type);
    array->alignment = alignment > array->alignment ? alignment : array->alignment;
    array->element_bytes = end > array->element_bytes ? end : array->element_bytes;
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

// Gives whether all of them are resident and aligned.
static struct ir_value *find_arrays(struct plan *plan) {
    struct ir_function *function = plan->versioning.function;
    struct ir_builder at = ir_before(function->first->last);
    struct ir_value *are_usable = ir_constant(function, IR_I1, true);
    for (struct array *array = plan->arrays; array < plan->arrays + plan->array_count; array++) {
        struct ir_value *start = ir_reinterpret(&at, array->root, IR_I64);
        struct ir_value *bytes = ir_runtime(&at, RUNTIME_RESIDENT_BYTES, &start);
        struct ir_value *operands[] = {start, ir_binary_constant(&at, IR_ADD, start, 1),
                                       ir_constant(function, IR_I32, 0)};
        array->mapped = ir_binary(&at, IR_OFFSET, array->root, ir_runtime(&at, RUNTIME_MAP_RANGE, operands));
        array->limit = ir_binary_constant(&at, IR_SUB, bytes, (uint64_t)array->element_bytes);
        struct ir_value *zero = ir_constant(function, IR_I64, 0);
        struct ir_value *stray = ir_binary_constant(&at, IR_AND, start, array->alignment - 1);
        are_usable = ir_binary(&at, IR_AND, are_usable, ir_compare(&at, IR_SGE, array->limit, zero));
        are_usable = ir_binary(&at, IR_AND, are_usable, ir_compare(&at, IR_EQ, stray, zero));
    }
    return are_usable;
}

static void index_directly(const struct indexed_load *indexed, const struct loop_copy *copy,
                           struct ir_block *again) {
    struct ir_value *load = copy->values[indexed->load->id];
    struct ir_value *element =
        copy->values[indexed->element->id] ? copy->values[indexed->element->id] : indexed->element;
    struct ir_builder at = ir_before(load);
    struct ir_value *distance = ir_binary(&at, IR_SUB, ir_reinterpret(&at, element, IR_I64),
                                          ir_reinterpret(&at, indexed->array->root, IR_I64));
    load->operands[0] =
        ir_offset(&at, ir_binary(&at, IR_OFFSET, indexed->array->mapped, distance), indexed->offset);
    load->flags |= IR_MAPPED;
    if (!indexed->needs_test)
        return;
    at = ir_at_end(load->block, load->location);
    struct ir_block *rest = ir_split_block(load);
    ir_branch(&at, ir_compare(&at, IR_ULE, distance, indexed->array->limit), rest, again);
}

static void adapt_copy(const struct versioning *versioning, const struct loop *loop,
                       const struct loop_copy *copy) {
    const struct plan *plan = (const struct plan *)versioning;
    struct ir_builder again = ir_at_end(ir_add_block(versioning->function), loop->header->last->location);
    ir_jump(&again, loop->header);
    IR_FOR_PHIS (phi, loop->header)
        ir_add_incoming(phi, again.block, copy->values[phi->id]);
    for (uint32_t i = 0; i < plan->loads.count; i++)
        index_directly(&plan->loads.items[i], copy, again.block);
}

void index_resident_arrays(struct module *module) {
    const struct compile_options *options = module->options;
    if (!options->maps_ranges || options->suspends || !options->is_loop ||
        module->kernel->traits.is_lookup_free)
        return;
    struct plan plan = {begin_versioning(module->root), .module = module};
    plan.loop = choose_loop(&plan.versioning.loops);
    if (plan.loop)
        find_loads(&plan);
    if (plan.saved < LEAST_SAVED)
        return;
    plan.versioning.conditions[plan.loop->header->id] = find_arrays(&plan);
    plan.versioning.adapt = adapt_copy;
    add_report(module, plan.loads.items[0].load->location,
               arena_format(module->arena,
                            "%u indexed loads skip the cache's lookup when their arrays are resident",
                            plan.loads.count));
    finish_versioning(&plan.versioning);
}
