// Makes plain accesses of the atomic operations on a variable that only one lane can reach.
//
//   %old = atomic_update add %bin, %n   =>   %old = load %bin; store %bin, %old + %n
//
// Such a variable is most often the array in which an iteration counts for its inner loops, on a device
// where one lane runs them all. Their iterations then depend on each other, and lose IR_INDEPENDENT. Needs
// calls inlined.
#include "plugin/compiler/analysis/escape.h"
#include "plugin/compiler/analysis/loops.h"
#include "plugin/compiler/passes/passes.h"

static struct ir_value *updated(const struct ir_builder *at, const struct ir_value *atomic,
                                struct ir_value *old) {
    static const enum ir_opcode opcodes[IR_UPDATE_COUNT] = {
        [IR_UPDATE_ADD] = IR_ADD, [IR_UPDATE_SUB] = IR_SUB, [IR_UPDATE_AND] = IR_AND,
        [IR_UPDATE_OR] = IR_OR,   [IR_UPDATE_XOR] = IR_XOR, [IR_UPDATE_NAND] = IR_AND};
    struct ir_value *operand = atomic->operands[1];
    if (atomic->opcode == IR_COMPARE_EXCHANGE)
        return ir_select(at, ir_compare(at, IR_EQ, old, operand), atomic->operands[2], old);
    if (atomic->index == IR_UPDATE_EXCHANGE)
        return operand;
    struct ir_value *result = ir_binary(at, opcodes[atomic->index], old, operand);
    return atomic->index == IR_UPDATE_NAND ? ir_binary_constant(at, IR_XOR, result, UINT64_MAX) : result;
}

static void make_plain(struct ir_value *atomic) {
    if (atomic->opcode == IR_LOAD || atomic->opcode == IR_STORE) {
        atomic->flags &= ~(uint32_t)(IR_ATOMIC | IR_RELAXED);
        return;
    }
    struct ir_builder at = ir_before(atomic);
    struct ir_value *old = ir_load(&at, atomic->type, atomic->operands[0], atomic->alignment);
    ir_store(&at, atomic->operands[0], updated(&at, atomic, old), atomic->alignment);
    ir_replace(atomic, old);
}

static void make_serial(const struct loop *loop) {
    for (; loop; loop = loop->parent)
        IR_FOR_PHIS (phi, loop->header)
            phi->flags &= ~(uint32_t)IR_INDEPENDENT;
}

static void privatise_function(const struct module *module, struct ir_function *function) {
    ir_value_list atomics = {0};
    IR_FOR_ALL_INSTRUCTIONS (value, function)
        if (value->flags & IR_ATOMIC && value->opcode != IR_FENCE)
            LIST_PUSH(module->arena, atomics, value);
    if (!atomics.count || !function->slots.count)
        return;
    bool has_group = function == module->root && may_become_group(module);
    struct loops loops = find_loops(function);
    struct ir_value **confined = find_unshared_pointers(function);
    for (uint32_t i = 0; i < atomics.count; i++) {
        struct ir_value *atomic = atomics.items[i];
        const struct ir_value *slot = confined[atomic->operands[0]->id];
        if (!slot || (has_group && !(slot->flags & IR_PER_ITERATION)))
            continue;
        if (!has_group)
            make_serial(loops.innermost[atomic->block->id]);
        make_plain(atomic);
    }
    ir_apply_replacements(function);
    optimise(function);
}

void make_atomics_private(struct module *module) {
    IR_FOR_FUNCTIONS (function, module)
        privatise_function(module, function);
}
