// Has a lane make the loads of several short iterations before it uses any of them.
//
//   for (; i < n; i += step)   =>   for (; i + step < n; i += 2 * step)
//       y[i] = x[i]                     a = x[i], b = x[i + step], y[i] = a, y[i + step] = b
//                                   for (; i < n; i += step) y[i] = x[i]
//
// A GPU's lane waits for a load where it first uses it, so with a few bytes an iteration the memory stands
// idle. The driver cannot move a load above a store, but the iterations of a parallel loop are independent.
// Needs the root to be the kernel, with its ranges mapped.
#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/passes/optimise/hoist.h"
#include "plugin/compiler/passes/passes.h"

enum {
    LONGEST_BODY = 80, // in instructions
    MOST_LOOPS = 4,
    USUAL_COPIES = 4,
    MOST_COPIES = 8, // if an iteration loads less than a word
    // Together, the copies hold about so many registers for what they have loaded.
    LOADED_WORDS = 8,
};

struct overlap {
    struct ir_function *function;
    const struct loop *loop;
    struct ir_value *counter;
    struct ir_value *step;
    uint32_t step_flags;
    bool *is_early; // by value id
    uint32_t loaded_bytes;
    uint32_t copy_count;
    uint32_t value_count;
    struct ir_value **copies[MOST_COPIES]; // by value id
};

// It must be a loop that lanes take turns at, with a bare test and a body of one block.
static bool read_loop(struct overlap *work) {
    const struct loop *loop = work->loop;
    const struct ir_value *branch = loop->header->last;
    if (loop->blocks.count != 2 || branch->opcode != IR_BRANCH || branch->blocks[0] != loop->latch)
        return false;
    const struct ir_value *test = branch->operands[0];
    if (test != branch->previous || test->opcode != IR_COMPARE || test->index != IR_ULT || !test->previous ||
        test->previous->opcode != IR_PHI || test->operands[0]->block != loop->header ||
        test->operands[1]->block == loop->header)
        return false;
    work->counter = test->operands[0];
    const struct ir_value *next = ir_incoming(work->counter, loop->latch);
    if (next->opcode != IR_ADD || (next->operands[0] != work->counter && next->operands[1] != work->counter))
        return false;
    work->step = next->operands[next->operands[0] == work->counter];
    work->step_flags = next->flags;
    const struct ir_value *source = work->step->opcode == IR_TRUNC ? work->step->operands[0] : work->step;
    return work->step->block != loop->latch &&
           (is_runtime(source, RUNTIME_STRIDE) || is_runtime(source, RUNTIME_GROUP_SIZE) ||
            is_runtime(source, RUNTIME_TILE_COLUMNS));
}

static bool has_early_operands(const struct overlap *work, const struct ir_value *value) {
    for (uint32_t i = 0; i < value->operand_count; i++) {
        const struct ir_value *operand = value->operands[i];
        bool is_inside = operand->block == work->loop->header || operand->block == work->loop->latch;
        if (is_inside && operand != work->counter && !work->is_early[operand->id])
            return false;
    }
    return true;
}

// Marks the mapped loads that no write comes before, and all that their addresses may need. Returns how many
// words they load, or 0 if the body is not worth copying.
static uint32_t find_early_values(struct overlap *work) {
    uint32_t words = 0;
    uint32_t length = 0;
    bool has_written = false;
    IR_FOR_INSTRUCTIONS (value, work->loop->latch) {
        bool is_mapped = is_plain_access(value) && value->flags & IR_MAPPED;
        bool is_local = value->opcode >= IR_LOAD && value->opcode <= IR_ATOMIC_UPDATE &&
                        split_address(value->operands[0]).root->opcode == IR_SLOT;
        bool is_harmless =
            ir_is_pure(value) || ir_is_terminator(value) || is_runtime(value, RUNTIME_SET_ITERATION);
        if (++length > LONGEST_BODY || !(is_mapped || is_local || is_harmless || value->flags & IR_DEFERRED))
            return 0;
        bool can_move = can_speculate(value) || (value->opcode == IR_RUNTIME && ir_is_pure(value)) ||
                        (is_mapped && value->opcode == IR_LOAD && !has_written);
        work->is_early[value->id] = can_move && has_early_operands(work, value);
        has_written |= !is_harmless && !is_local && value->opcode != IR_LOAD;
        if (value->opcode == IR_LOAD && work->is_early[value->id]) {
            words += (ir_type_size(value->type) + 3) / 4;
            work->loaded_bytes += ir_type_size(value->type);
        }
    }
    return words;
}

// What merely follows from a load would wait for it, and keep the later copies' loads waiting too.
static void keep_only_addresses(const struct overlap *work) {
    bool *is_needed = ARENA_NEW(work->function->arena, bool, work->value_count);
    for (const struct ir_value *value = work->loop->latch->last; value; value = value->previous) {
        work->is_early[value->id] &= is_needed[value->id] || value->opcode == IR_LOAD;
        for (uint32_t i = 0; i < value->operand_count && work->is_early[value->id]; i++)
            is_needed[value->operands[i]->id] = true;
    }
}

static struct ir_value *copy_of(const struct overlap *work, uint32_t number, struct ir_value *value) {
    return work->copies[number][value->id] ? work->copies[number][value->id] : value;
}

static void copy_part(const struct overlap *work, const struct ir_builder *at, uint32_t number,
                      bool is_early) {
    IR_FOR_INSTRUCTIONS (value, work->loop->latch) {
        if (ir_is_terminator(value) || work->is_early[value->id] != is_early)
            continue;
        struct ir_value *copy = ir_insert(at, ir_copy_value(work->function, value));
        for (uint32_t i = 0; i < copy->operand_count; i++)
            copy->operands[i] = copy_of(work, number, copy->operands[i]);
        work->copies[number][value->id] = copy;
    }
}

static void add_overlapped_loop(struct overlap *work) {
    const struct loop *loop = work->loop;
    struct ir_value *test = loop->header->last->operands[0];
    struct ir_builder header = ir_at_end(ir_add_block(work->function), test->location);
    struct ir_builder body = ir_at_end(ir_add_block(work->function), test->location);
    for (uint32_t k = 0; k < work->copy_count; k++) {
        work->copies[k] = ARENA_NEW(work->function->arena, struct ir_value *, work->value_count);
        work->copies[k][test->id] = ir_constant(work->function, IR_I1, true);
    }
    IR_FOR_PHIS (phi, loop->header) {
        work->copies[0][phi->id] = ir_phi(header.block, phi->type);
        ir_add_incoming(work->copies[0][phi->id], loop->preheader, ir_incoming(phi, loop->preheader));
    }
    struct ir_value *counter = work->copies[0][work->counter->id];
    for (uint32_t k = 1; k < work->copy_count; k++) {
        work->copies[k][work->counter->id] = counter = ir_binary(&header, IR_ADD, counter, work->step);
        counter->flags |= work->step_flags;
    }
    ir_branch(&header, ir_compare(&header, IR_ULT, counter, test->operands[1]), body.block, loop->header);

    for (uint32_t k = 0; k < work->copy_count; k++)
        copy_part(work, &body, k, true);
    for (uint32_t k = 0; k < work->copy_count; k++) {
        IR_FOR_PHIS (phi, loop->header)
            if (k > 0 && phi != work->counter)
                work->copies[k][phi->id] = copy_of(work, k - 1, ir_incoming(phi, loop->latch));
        copy_part(work, &body, k, false);
    }
    ir_jump(&body, header.block);

    IR_FOR_PHIS (phi, loop->header) {
        struct ir_value *carried = work->copies[0][phi->id];
        ir_add_incoming(carried, body.block,
                        copy_of(work, work->copy_count - 1, ir_incoming(phi, loop->latch)));
        ir_add_incoming(phi, header.block, carried);
    }
    ir_forget_predecessor(loop->header, loop->preheader);
    loop->preheader->last->blocks[0] = header.block;
}

void overlap_iterations(struct module *module) {
    if (!module->options->scratch_bytes || !module->kernel->accesses.count)
        return;
    struct loops loops = find_loops(module->root);
    uint32_t done = 0;
    for (uint32_t i = 0; i < loops.all.count && done < MOST_LOOPS; i++) {
        struct overlap work = {module->root, loops.all.items[i], .value_count = module->root->value_count};
        work.is_early = ARENA_NEW(module->arena, bool, work.value_count);
        uint32_t words = read_loop(&work) ? find_early_values(&work) : 0;
        if (words == 0 || words > LOADED_WORDS / 2)
            continue;
        work.copy_count = words > 1               ? LOADED_WORDS / words
                          : work.loaded_bytes < 4 ? MOST_COPIES
                                                  : USUAL_COPIES;
        keep_only_addresses(&work);
        add_overlapped_loop(&work);
        done++;
    }
    if (done)
        simplify(module->root);
}
