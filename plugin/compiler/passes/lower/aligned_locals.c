// Flags the accesses of the stack that are sure to be aligned, so that a GPU need not test them.
//
// The source's types promise alignment, but programs for x86-64 break that promise and still work. So this
// counts the low zero bits of each value from the stack's base on, through arguments too, assuming the best
// of a loop until it learns better. Needs spaces inferred, and so no recursion.
#include "plugin/compiler/passes/passes.h"

enum { MOST_ZEROS = 3 }; // no access is split into parts of more than eight bytes

// By value id, how many of the low bits that are counted may be ones. So a value starts out as zero.
typedef uint8_t *doubt_table;

static uint32_t lesser(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

static uint32_t zeros_of(const uint8_t *doubts, const struct ir_value *value) {
    if (value->opcode == IR_CONSTANT)
        return (uint32_t)__builtin_ctzll(value->bits[0] | 1 << MOST_ZEROS);
    return value->block || value->opcode == IR_PARAMETER || value->opcode == IR_UNDEFINED
               ? MOST_ZEROS - doubts[value->id]
               : 0;
}

static uint32_t least_zeros(const uint8_t *doubts, const struct ir_value *value, uint32_t first) {
    uint32_t zeros = MOST_ZEROS;
    for (uint32_t i = first; i < value->operand_count; i++)
        zeros = lesser(zeros, zeros_of(doubts, value->operands[i]));
    return zeros;
}

static uint32_t count_zeros(const uint8_t *doubts, const struct ir_value *value) {
    uint32_t left = value->operand_count > 0 ? zeros_of(doubts, value->operands[0]) : 0;
    uint32_t right = value->operand_count > 1 ? zeros_of(doubts, value->operands[1]) : 0;
    switch (value->opcode) {
    case IR_OFFSET:
    case IR_ADD:
    case IR_SUB:
    case IR_PHI:
    case IR_SEXT:
    case IR_ZEXT:
    case IR_TRUNC:
    case IR_BITCAST:
        return least_zeros(doubts, value, 0);
    case IR_SELECT:
        return least_zeros(doubts, value, 1);
    case IR_MUL:
        return left + right;
    case IR_SHL:
        return left +
               (value->operands[1]->opcode == IR_CONSTANT ? (uint32_t)value->operands[1]->bits[0] % 32 : 0);
    case IR_AND:
        return left > right ? left : right;
    default:
        return gives_stack_address(value) ? MOST_ZEROS : 0;
    }
}

// Returns whether that is news.
static bool limit_zeros(doubt_table doubts, const struct ir_value *value, uint32_t zeros) {
    if (zeros >= zeros_of(doubts, value))
        return false;
    doubts[value->id] = (uint8_t)(MOST_ZEROS - zeros);
    return true;
}

static void flag_function(struct ir_function *function, const doubt_table *tables) {
    doubt_table doubts = tables[function->id];
    for (bool changed = true; changed;) {
        changed = false;
        IR_FOR_ALL_INSTRUCTIONS (value, function)
            changed |= limit_zeros(doubts, value, count_zeros(doubts, value));
    }
    IR_FOR_ALL_INSTRUCTIONS (value, function) {
        for (uint32_t i = 0; i < value->operand_count && value->opcode == IR_INVOKE; i++)
            limit_zeros(tables[value->callee->id], value->callee->parameters.items[i],
                        zeros_of(doubts, value->operands[i]));
        if ((value->opcode != IR_LOAD && value->opcode != IR_STORE) || value->operands[0]->space != IR_LOCAL)
            continue;
        uint32_t bytes = ir_type_size(value->opcode == IR_LOAD ? value->type : value->operands[1]->type);
        if (1U << zeros_of(doubts, value->operands[0]) >= lesser(bytes, 1 << MOST_ZEROS))
            value->flags |= IR_ALIGNED;
    }
}

void flag_aligned_locals(struct module *module) {
    if (module->options->shares_memory)
        return;
    doubt_table *tables = ARENA_NEW(module->arena, doubt_table, module->functions.count);
    IR_FOR_FUNCTIONS (function, module)
        tables[function->id] = ARENA_NEW(module->arena, uint8_t, function->value_count);
    for (uint32_t id = module->functions.count; id-- > 0;) // callers first
        flag_function(function_at(module, id), tables);
}
