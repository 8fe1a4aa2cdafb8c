// Runs the portable <math.h> for floats on a device that lacks the doubles in which it computes.
//
//   %r:f64 = fmul %a, %b   =>   %r:i64 = intrinsic soft_fmul (%a, %b)
//
// Integers round as doubles do, so the bits stay the same. A block with doubles of its own is left as it is,
// and runs elsewhere.
#include "plugin/compiler/passes/lower/arithmetic.h"
#include "plugin/compiler/passes/passes.h"

#include <string.h>

#define PORTABLE_PREFIX "__offload_math_"

static bool involves_double(const struct ir_value *value) {
    bool involves = value->type == IR_F64;
    for (uint32_t i = 0; i < value->operand_count; i++)
        involves |= value->operands[i]->type == IR_F64;
    return involves;
}

static void mark_with_callees(const struct ir_function *function, bool *is_marked) {
    if (is_marked[function->id])
        return;
    is_marked[function->id] = true;
    IR_FOR_ALL_INSTRUCTIONS (value, function)
        if (value->opcode == IR_INVOKE)
            mark_with_callees(value->callee, is_marked);
}

void find_own_doubles(struct module *module) {
    if (!module->options->lacks_double)
        return;
    bool *is_portable_math = ARENA_NEW(module->arena, bool, module->functions.count);
    IR_FOR_FUNCTIONS (function, module) {
        if (!function->name || strncmp(function->name, PORTABLE_PREFIX, strlen(PORTABLE_PREFIX)) != 0)
            continue;
        mark_with_callees(function, is_portable_math);
        module->softens_doubles = true;
    }
    IR_FOR_FUNCTIONS (function, module)
        IR_FOR_ALL_INSTRUCTIONS (value, function)
            module->softens_doubles &= is_portable_math[function->id] || !involves_double(value);
}

static struct ir_value *apply(struct ir_value *value, const char *stem) {
    struct ir_builder at = ir_before(value);
    const char *name = arena_format(at.block->function->arena, "soft_%s", stem);
    return ir_intrinsic(&at, name, value->type, value->operand_count, value->operands);
}

// Returns null for an instruction that only moves the value.
static struct ir_value *lower(struct ir_value *value) {
    struct ir_builder at = ir_before(value);
    struct ir_value **first = &value->operands[0];
    switch (value->opcode) {
    case IR_COMPARE:
        return compare_by_intrinsic(value, "soft_", "");
    case IR_FCONVERT:
        return apply(value, value->type == IR_F64 ? "widen" : "narrow");
    case IR_SITOF:
    case IR_UITOF:
        if ((*first)->type != IR_I64)
            *first = ir_unary(&at, value->opcode == IR_SITOF ? IR_SEXT : IR_ZEXT, IR_I64, *first);
        return apply(value, ir_opcode_name(value->opcode));
    case IR_FTOSI:
    case IR_FTOUI:
        return ir_reinterpret(&at, ir_intrinsic(&at, "soft_to_integer", IR_I64, 1, first), value->type);
    case IR_INTRINSIC:
        return apply(value, value->name);
    default:
        return value->opcode >= IR_FADD && value->opcode <= IR_FNEG
                   ? apply(value, ir_opcode_name(value->opcode))
                   : NULL;
    }
}

static void make_integer(enum ir_type *type) {
    *type = *type == IR_F64 ? IR_I64 : *type;
}

static void soften_function(struct ir_function *function) {
    IR_FOR_ALL_INSTRUCTIONS (value, function) {
        struct ir_value *lowered = value->operand_count && involves_double(value) ? lower(value) : NULL;
        if (lowered)
            ir_replace(value, lowered);
    }
    ir_apply_replacements(function);
    make_integer(&function->result);
    for (uint32_t i = 0; i < function->parameters.count; i++)
        make_integer(&function->parameters.items[i]->type);
    IR_FOR_ALL_INSTRUCTIONS (value, function) {
        make_integer(&value->type);
        for (uint32_t i = 0; i < value->operand_count; i++)
            make_integer(&value->operands[i]->type);
        if (value->opcode == IR_BITCAST && value->type == value->operands[0]->type)
            ir_replace(value, value->operands[0]);
    }
    ir_apply_replacements(function);
}

void soften_doubles(struct module *module) {
    if (!module->softens_doubles)
        return;
    IR_FOR_FUNCTIONS (function, module)
        soften_function(function);
}
