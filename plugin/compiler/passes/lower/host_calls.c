// Hands each host call to the runtime, with its operands and result in an area on the stack.
//
//   %r = host_call %f (%a)   =>   store %area + 16, %a
//                                 OFL_HOST_CALL(number, %f, %area, top of the stack)
//                                 %r = load %area
//
// Needs exceptions lowered.
#include "plugin/compiler/passes/passes.h"

enum { CELL_BYTES = 16 };

static void lower(struct module *module, struct ir_value *call, struct ir_value *area) {
    struct ir_builder at = ir_before(call);
    if (area->size < (uint64_t)CELL_BYTES * call->operand_count)
        area->size = (uint64_t)CELL_BYTES * call->operand_count;
    for (uint32_t i = 1; i < call->operand_count; i++)
        ir_store(&at, ir_offset(&at, area, (int64_t)i * CELL_BYTES), call->operands[i], CELL_BYTES);

    struct ir_value *operands[] = {ir_constant(at.block->function, IR_I32, module->kernel->host_calls.count),
                                   call->operands[0], area, ir_emit(&at, IR_STACK_SAVE, IR_PTR, 0, NULL)};
    LIST_PUSH(module->arena, module->kernel->host_calls,
              {call->name, call->signature, add_site(module, call->location, NULL)});
    ir_runtime(&at, RUNTIME_HOST_CALL, operands);
    if (call->type == IR_VOID)
        ir_remove(call);
    else
        ir_replace(call, ir_load(&at, call->type, area, CELL_BYTES));
}

void lower_host_calls(struct module *module) {
    IR_FOR_FUNCTIONS (function, module) {
        ir_value_list calls = ir_collect(function, IR_HOST_CALL);
        struct ir_value *area = calls.count ? ir_add_slot(function, 0, CELL_BYTES) : NULL;
        for (uint32_t i = 0; i < calls.count; i++)
            lower(module, calls.items[i], area);
        ir_apply_replacements(function);
    }
}
