// Lets a loop's atomic additions wait in a table of the lane's or the group's own, if their results are
// unused.
//
//   atomic_update add %bin, 1   =>   atomic_update add %bin, 1 deferred
//   %x = load %p                     runtime settle %p; %x = load %p
//
// The table sums the additions to each word, and libofl/kernel/deferred_sums.cl makes them later. Another
// iteration could tell only by a race, or by an atomic operation that waits, which rules the loop out. The
// iteration itself could tell by accessing the word afterwards, so each such access first *settles* its
// address. Needs the root to be `iteration`, and comes before anything that shares or widens its loops.
#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/analysis/loops.h"
#include "plugin/compiler/passes/lookups/lookup_free.h"
#include "plugin/compiler/passes/passes.h"

// Each costs a call, or on some devices a copy of the code that empties the table.
enum { MOST_FAILURES = 8, FIRST_ACCUMULATOR = 3 };

struct deferral {
    struct module *module;
    struct ir_function *function;
    struct loops loops;
    const bool *is_doomed;
    ir_value_list sums;
    ir_value_list settled;
    ir_block_list failures; // where paths that cannot return begin
    uint32_t atomic_count;
    bool calls_while_failing;
};

// The next iteration may use a lane's own memory for another object, and would get this one's additions.
static bool may_have_lane_memory(const struct module *module) {
    IR_FOR_FUNCTIONS (function, module) {
        IR_FOR_ALL_INSTRUCTIONS (value, function) {
            bool is_of_launch = is_runtime(value, RUNTIME_ARGUMENT) || is_runtime(value, RUNTIME_CHAIN) ||
                                is_runtime(value, RUNTIME_REDUCE_LANES) ||
                                is_runtime(value, RUNTIME_RANGE_DELTA);
            if (value->opcode == IR_ALLOCATE ||
                (value->opcode == IR_RUNTIME && ir_is_pure(value) && !is_of_launch))
                return true;
        }
    }
    return module->root->parameters.count > FIRST_ACCUMULATOR + module->request->reduction_count;
}

static bool outlives_iterations(const struct deferral *work, struct ir_value *pointer) {
    const struct ir_value *root = split_address(pointer).root;
    root = root->opcode == IR_BITCAST ? root->operands[0] : root;
    if (root->opcode == IR_RELOCATION || root->opcode == IR_RUNTIME || root->flags & IR_PURE)
        return true;
    return root->opcode != IR_PARAMETER && !work->function->slots.count;
}

static void find_sums(struct deferral *work) {
    const bool *is_used = find_used_values(work->function);
    IR_FOR_BLOCKS (block, work->function) {
        bool is_doomed = work->is_doomed[block->id];
        bool begins_failure = false;
        for (uint32_t i = 0; i < block->predecessors.count && is_doomed; i++)
            begins_failure |= !work->is_doomed[block->predecessors.items[i]->id];
        if (begins_failure)
            LIST_PUSH(work->module->arena, work->failures, block);
        IR_FOR_INSTRUCTIONS (value, block) {
            bool is_call = value->opcode == IR_INVOKE || value->opcode == IR_HOST_CALL;
            work->calls_while_failing |= is_doomed && is_call;
            work->atomic_count += !is_doomed && (value->flags & IR_ATOMIC || is_call);
            bool adds = value->opcode == IR_ATOMIC_UPDATE &&
                        (value->index == IR_UPDATE_ADD || value->index == IR_UPDATE_SUB);
            if (adds && !is_doomed && !is_used[value->id] && ir_type_size(value->type) >= 4 &&
                outlives_iterations(work, value->operands[0]))
                LIST_PUSH(work->module->arena, work->sums, value);
        }
    }
}

// A thread of the host could see two of one iteration out of order, which only relaxed ones allow.
static bool keeps_order(const struct deferral *work, const struct ir_value *sum) {
    return sum->flags & IR_RELAXED || (work->atomic_count == 1 && !work->loops.innermost[sum->block->id]);
}

static bool contains(const ir_value_list *values, const struct ir_value *value) {
    for (uint32_t i = 0; i < values->count; i++)
        if (values->items[i] == value)
            return true;
    return false;
}

// The only pointer parameters of `iteration` are its accumulators.
static bool may_overlap(const struct ir_value *sum, const struct ir_value *access) {
    struct address word = split_address(sum->operands[0]);
    struct address other = split_address(access->operands[0]);
    return other.root->opcode != IR_SLOT && other.root->opcode != IR_PARAMETER &&
           !are_in_different_objects(&word, &other);
}

// Returns false if the instruction could see the sum in a way that settling does not prevent.
static bool note_follower(struct deferral *work, const struct ir_value *sum, struct ir_value *value) {
    if (!is_plain_access(value)) {
        bool has_effect = ir_has_effect(value) && !ir_is_terminator(value);
        return !has_effect || contains(&work->sums, value);
    }
    bool may_see = may_overlap(sum, value) && !(value->flags & (IR_PURE | IR_CAPTURED)) &&
                   (value->opcode == IR_STORE || classes_of_write(sum) & 1U << value->alias);
    if (may_see && !contains(&work->settled, value))
        LIST_PUSH(work->module->arena, work->settled, value);
    return true;
}

static bool note_followers(struct deferral *work, const struct ir_value *sum) {
    bool *is_visited = ARENA_NEW(work->module->arena, bool, work->function->block_count);
    ir_value_list starts = {0};
    LIST_PUSH(work->module->arena, starts, sum->next);
    while (starts.count) {
        struct ir_value *value = starts.items[--starts.count];
        const struct ir_value *end = value->block->last;
        for (; value; value = value->next)
            if (!note_follower(work, sum, value))
                return false;
        for (uint32_t i = 0; i < end->block_count; i++) {
            const struct ir_block *next = end->blocks[i];
            if (!is_visited[next->id] && !work->is_doomed[next->id])
                LIST_PUSH(work->module->arena, starts, next->first);
            is_visited[next->id] = true;
        }
    }
    return true;
}

// Whether each trip round its loop makes it, or each iteration if it has none.
static bool is_unconditional(const struct deferral *work, const struct ir_value *sum) {
    const struct loop *loop = work->loops.innermost[sum->block->id];
    if (loop)
        return ir_dominates(sum->block, loop->latch);
    IR_FOR_BLOCKS (block, work->function)
        if (block->last->opcode == IR_RETURN && !ir_dominates(sum->block, block))
            return false;
    return true;
}

// Settling costs each access a test and keeps a loop from being widened, which only frequent sums repay.
static bool should_defer(struct deferral *work) {
    bool is_frequent = false;
    for (uint32_t i = 0; i < work->sums.count; i++) {
        if (!keeps_order(work, work->sums.items[i]) || !note_followers(work, work->sums.items[i]))
            return false;
        is_frequent |= is_unconditional(work, work->sums.items[i]);
    }
    return work->sums.count && (is_frequent || !work->settled.count) &&
           (!work->calls_while_failing || work->failures.count <= MOST_FAILURES);
}

static void defer(const struct deferral *work) {
    struct module *module = work->module;
    for (uint32_t i = 0; i < work->sums.count; i++) {
        struct ir_value *sum = work->sums.items[i];
        sum->flags |= IR_DEFERRED;
        module->kernel->traits.deferred_sums |=
            ir_type_size(sum->type) == 4 ? KERNEL_SUMS_OF_32 : KERNEL_SUMS_OF_64;
        module->kernel->traits.deferred_sums |= sum->flags & IR_RELAXED ? 0 : KERNEL_SUMS_RELEASE;
    }
    for (uint32_t i = 0; i < work->settled.count; i++) {
        struct ir_value *access = work->settled.items[i];
        // Without lookups, the table knows words by their places on the device.
        struct ir_value *address = module->kernel->traits.is_lookup_free && access->index
                                       ? mapped_address(access, access->index - 1)
                                       : access->operands[0];
        struct ir_builder at = ir_before(access);
        struct ir_value *bytes = ir_constant(work->function, IR_I32, ir_type_size(accessed_type(access)));
        struct ir_value *alignment = ir_constant(work->function, IR_I32, access->alignment);
        ir_runtime(&at, RUNTIME_SETTLE, (struct ir_value *[]){address, bytes, alignment});
    }
    // The program outlives an exception, and a handler on the way to `abort` may print a count.
    for (uint32_t i = 0; i < work->failures.count && work->calls_while_failing; i++) {
        struct ir_builder at = ir_at_start(work->failures.items[i]);
        ir_runtime(&at, RUNTIME_SETTLE_ALL, NULL);
    }
    module->first_deferred_sum = work->sums.items[0]->location;
    add_report(module, module->first_deferred_sum, "atomic additions are summed before they reach memory");
}

void defer_sums(struct module *module) {
    struct deferral work = {module, .function = module->root};
    if (!module->options->defers_sums || !module->options->is_loop || may_become_group(module) ||
        !ir_collect(work.function, IR_ATOMIC_UPDATE).count || may_have_lane_memory(module) ||
        find_effects(work.function, UINT32_MAX).synchronisation)
        return;
    work.loops = find_loops(work.function);
    if (work.loops.is_irreducible)
        return;
    work.is_doomed = find_doomed_blocks(work.function);
    find_sums(&work);
    if (should_defer(&work))
        defer(&work);
}
