// Fails the launch where the host would raise SIGFPE: a device gives any answer, or ends the whole process.
#include "plugin/compiler/passes/lower/divisions.h"

#include "plugin/compiler/passes/passes.h"

static struct ir_value *equals(const struct ir_builder *at, struct ir_value *value, uint64_t low,
                               uint64_t high) {
    return ir_compare(at, IR_EQ, value, ir_wide_constant(at->block->function, value->type, low, high));
}

struct ir_value *division_overflows(const struct ir_builder *at, const struct ir_value *division) {
    struct ir_value *divisor = division->operands[1];
    bool is_signed = division->opcode == IR_SDIV || division->opcode == IR_SREM;
    if (divisor->opcode == IR_CONSTANT || !is_signed ||
        (division->type != IR_I32 && division->type != IR_I64))
        return NULL;
    uint64_t lowest = UINT64_C(1) << (ir_type_bits(division->type) - 1);
    struct ir_value *by_minus_one = equals(at, divisor, UINT64_MAX, 0);
    return ir_binary(at, IR_AND, by_minus_one, equals(at, division->operands[0], lowest, 0));
}

static void guard(struct ir_value *division) {
    struct ir_builder at = ir_before(division);
    struct ir_value *divisor = division->operands[1];
    if (divisor->opcode != IR_CONSTANT || !(divisor->bits[0] | divisor->bits[1]))
        emit_failure_if(&at, equals(&at, divisor, 0, 0), KERNEL_FAULT_TRAP, DIVISION_BY_ZERO);
    struct ir_value *overflows = division_overflows(&at, division);
    if (overflows)
        emit_failure_if(&at, overflows, KERNEL_FAULT_TRAP, DIVISION_OVERFLOW);
}

void guard_divisions(struct ir_function *function) {
    for (enum ir_opcode opcode = IR_SDIV; opcode <= IR_UREM; opcode++) {
        ir_value_list divisions = ir_collect(function, opcode);
        for (uint32_t i = 0; i < divisions.count; i++)
            if (divisions.items[i]->lanes <= 1)
                guard(divisions.items[i]);
    }
}
