// Exceptions, in two steps with the inliner between them.
//
// Only a host call throws: __cxa_throw is one. Its exception is then *in flight* for the lane, and each
// function tests for that after a call and goes to its landing pad or returns.
#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/utilities/call_graph.h"

static bool may_throw(const struct ir_value *value, const bool *throws) {
    if (!ir_is_call(value) || value->flags & IR_NO_THROW)
        return false;
    return value->opcode != IR_INVOKE || throws[value->callee->id];
}

// A resume counts only if a landing pad can be reached, so any call that may throw is needed first.
static bool lets_exception_out(const struct ir_function *function, const bool *throws) {
    bool catches = false;
    bool resumes = false;
    IR_FOR_ALL_INSTRUCTIONS (value, function) {
        resumes |= value->opcode == IR_RESUME;
        if (!may_throw(value, throws))
            continue;
        if (value->next->opcode != IR_CATCH)
            return true;
        catches = true;
    }
    return catches && resumes;
}

static void add_unwind_edges(struct ir_function *function, const bool *throws) {
    ir_value_list unguarded = {0};
    IR_FOR_ALL_INSTRUCTIONS (value, function) {
        if (ir_is_call(value) && !may_throw(value, throws))
            value->flags |= IR_NO_THROW;
        else if (ir_is_call(value) && value->next->opcode != IR_CATCH)
            LIST_PUSH(function->arena, unguarded, value);
    }
    if (!unguarded.count)
        return;
    struct ir_builder leave = ir_at_end(ir_add_block(function), function->location);
    ir_emit(&leave, IR_RESUME, IR_VOID, 0, NULL);
    for (uint32_t i = 0; i < unguarded.count; i++) {
        struct ir_value *call = unguarded.items[i];
        struct ir_block *returned = ir_split_block(call->next);
        struct ir_builder at = ir_after(call);
        ir_catch(&at, returned, leave.block);
    }
}

// Afterwards every call is either flagged IR_NO_THROW or followed by an IR_CATCH.
void make_unwinding_explicit(struct module *module) {
    order_functions(module);
    bool *throws = ARENA_NEW(module->arena, bool, module->functions.count);
    for (bool changed = true; changed;) {
        changed = false;
        IR_FOR_FUNCTIONS (function, module) {
            if (!throws[function->id] && lets_exception_out(function, throws)) {
                throws[function->id] = true;
                changed = true;
            }
        }
    }
    IR_FOR_FUNCTIONS (function, module) {
        add_unwind_edges(function, throws);
        simplify(function);
    }
}

static void lower(struct ir_value *value) {
    struct ir_function *function = value->block->function;
    struct ir_builder at = ir_before(value);
    if (value->opcode == IR_RESUME) {
        ir_return(&at, function->result == IR_VOID ? NULL : ir_undefined(function, function->result));
        ir_remove(value);
    } else if (value->opcode == IR_SET_EXCEPTION) {
        ir_runtime(&at, RUNTIME_SET_EXCEPTION, value->operands);
        ir_remove(value);
    } else if (value->opcode == IR_CATCH || value->opcode == IR_TAKE_EXCEPTION) {
        struct ir_value *none = ir_constant(function, IR_PTR, 0);
        struct ir_value *exception = ir_runtime(&at, RUNTIME_EXCEPTION, NULL);
        if (value->opcode == IR_CATCH)
            ir_branch(&at, ir_compare(&at, IR_EQ, exception, none), value->blocks[0], value->blocks[1]);
        else
            ir_runtime(&at, RUNTIME_SET_EXCEPTION, &none);
        ir_replace(value, exception);
    }
}

//   catch returned, unwound   =>   branch ofl_exception() == 0, returned, unwound
//   resume                    =>   return
void lower_exceptions(struct ir_function *function) {
    IR_FOR_ALL_INSTRUCTIONS (value, function)
        lower(value);
    ir_apply_replacements(function);
}
