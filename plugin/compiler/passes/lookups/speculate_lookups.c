// Takes the branch out of each lookup in short inner loops that only read.
//
//   for (k...) sum += a[b[k]]   =>   for (k...) sum += what the table points to, noting any miss in `misses`
//                                    if (misses) start again: for (k...) sum += a[b[k]]
//
// With a branch for each, a lane of a GPU has one load in flight at a time. A load that misses gives any
// value, so neither the number of trips nor the address of another access may depend on one.
#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/analysis/induction.h"
#include "plugin/compiler/passes/lookups/loop_versioning.h"
#include "plugin/compiler/passes/optimise/hoist.h"
#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/utilities/demote.h"

enum {
    // In instructions.
    LARGEST_LOOP = 120,
    MOST_COPIED = 600,
    // A loop that runs into unmapped memory must not take long to say so.
    MOST_TRIPS = 1 << 16,
};

// Spaces are not inferred yet, but what the host gives is never local.
static bool can_be_speculated(const struct ir_value *value) {
    if (value->opcode != IR_LOAD || value->flags & IR_MAPPED)
        return false;
    const struct ir_value *root = split_address(value->operands[0]).root;
    root = root->opcode == IR_BITCAST ? root->operands[0] : root;
    uint32_t size = ir_type_size(value->type);
    return size <= 8 && value->alignment >= size &&
           (root->opcode == IR_RELOCATION || is_runtime(root, RUNTIME_ARGUMENT));
}

// The loop's size, or 0 unless it has a guessable load, one branch, and nothing that could fail or be seen.
static uint32_t measure(const struct loop *loop) {
    uint32_t size = 0;
    uint32_t branches = 0;
    bool has_candidate = false;
    for (uint32_t i = 0; i < loop->blocks.count; i++) {
        IR_FOR_INSTRUCTIONS (value, loop->blocks.items[i]) {
            bool is_harmless = can_speculate(value) || (value->opcode == IR_LOAD && is_plain_access(value)) ||
                               value->opcode == IR_PHI || value->opcode == IR_JUMP ||
                               value->opcode == IR_BRANCH;
            if (!is_harmless)
                return 0;
            branches += value->opcode == IR_BRANCH;
            has_candidate |= can_be_speculated(value);
            size++;
        }
    }
    return has_candidate && branches == 1 ? size : 0;
}

static bool could_be_misled(const struct loop *loop) {
    struct ir_function *function = loop->header->function;
    bool *is_speculated = ARENA_NEW(function->arena, bool, function->value_count);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = 0; i < loop->blocks.count; i++) {
            IR_FOR_INSTRUCTIONS (value, loop->blocks.items[i]) {
                bool depends = false;
                for (uint32_t k = 0; k < value->operand_count; k++)
                    depends |= is_speculated[value->operands[k]->id];
                if (depends && !can_be_speculated(value) &&
                    (value->opcode == IR_LOAD || value->opcode == IR_BRANCH))
                    return true;
                depends |= can_be_speculated(value);
                changed |= depends && !is_speculated[value->id];
                is_speculated[value->id] = depends;
            }
        }
    }
    return false;
}

static void speculate(struct ir_value *load, struct ir_value *misses) {
    struct ir_builder at = ir_before(load);
    struct ir_value *operands[] = {ir_runtime(&at, RUNTIME_ENTRY_FOR, load->operands), load->operands[0],
                                   ir_constant(load->block->function, IR_I32, ir_type_size(load->type))};
    struct ir_value *missed = ir_runtime(&at, RUNTIME_HAS_MISSED, operands);
    write_variable(&at, misses, ir_binary(&at, IR_OR, read_variable(&at, misses, IR_I32), missed));
    load->operands[0] = ir_runtime(&at, RUNTIME_SPECULATED_ADDRESS, operands);
    load->flags |= IR_MAPPED;
}

static void leave_or_start_again(const struct loop *loop, struct ir_block *from, struct ir_block *exit,
                                 struct ir_value *misses) {
    struct ir_block *check = ir_split_edge(from, exit);
    struct ir_builder at = ir_before(check->last);
    struct ir_value *none = ir_constant(check->function, IR_I32, 0);
    ir_branch(&at, ir_compare(&at, IR_EQ, read_variable(&at, misses, IR_I32), none), exit, loop->header);
    ir_remove(check->last);
    IR_FOR_PHIS (phi, loop->header)
        ir_add_incoming(phi, check, ir_incoming(phi, loop->preheader));
}

static void adapt_copy(const struct versioning *work, const struct loop *loop, const struct loop_copy *copy) {
    struct ir_value *misses = new_variable(work->function);
    struct ir_builder before = ir_before(loop->preheader->last);
    write_variable(&before, misses, ir_constant(work->function, IR_I32, 0));
    for (uint32_t i = 0; i < loop->blocks.count; i++) {
        struct ir_block *block = loop->blocks.items[i];
        IR_FOR_INSTRUCTIONS (value, block)
            if (value->id < work->access_limit && can_be_speculated(value))
                speculate(copy->values[value->id], misses);
        for (uint32_t k = 0; k < block->last->block_count; k++)
            if (!copy->blocks[block->last->blocks[k]->id])
                leave_or_start_again(loop, copy->blocks[block->id], block->last->blocks[k], misses);
    }
}

static bool plan_loop(struct versioning *work, const struct loop *loop) {
    struct loop_model model;
    if (could_be_misled(loop) || !model_loop(&model, &work->loops, loop))
        return false;
    struct ir_value *most = ir_constant(work->function, IR_I64, MOST_TRIPS);
    work->conditions[loop->header->id] =
        both(&model.at, model.is_counted, ir_compare(&model.at, IR_ULE, model.passes, most));
    return true;
}

void speculate_lookups(struct module *module) {
    if (!module->options->maps_ranges || module->kernel->traits.is_lookup_free)
        return;
    struct versioning work = begin_versioning(module->root);
    work.adapt = adapt_copy;
    uint32_t budget = MOST_COPIED;
    for (uint32_t i = 0; i < work.loops.all.count && !work.loops.is_irreducible; i++) {
        const struct loop *loop = work.loops.all.items[i];
        uint32_t size = measure(loop);
        if (size && size <= LARGEST_LOOP && size <= budget && plan_loop(&work, loop)) {
            budget -= size;
            add_report(module, loop->header->last->location, "the loop's lookups overlap while they hit");
        }
    }
    finish_versioning(&work);
}
