// Hands each host call to the runtime, with its operands and result in an area on the stack.
//
//   %r = host_call %f (%a)   =>   store %area + 16, %a
//                                 OFL_HOST_CALL(number, %f, %area, top of the stack)
//                                 %r = load %area
//
// A call of the allocator is an OFL_HEAP_CALL, which the lane may answer itself. Needs exceptions lowered.
#include "plugin/compiler/passes/passes.h"

#include "libofl/abi/layout.h"

#include <string.h>

enum { CELL_BYTES = 16 };

uint32_t heap_role_of(const struct ir_value *call) {
    static const struct {
        const char *name;
        const char *signature;
        enum ofl_heap_role role;
    } known[] = {
        {"malloc", "p(l)", OFL_HEAP_ALLOCATE}, {"_Znwm", "p(l)", OFL_HEAP_ALLOCATE},
        {"_Znam", "p(l)", OFL_HEAP_ALLOCATE},  {"calloc", "p(ll)", OFL_HEAP_CLEAR},
        {"realloc", "p(pl)", OFL_HEAP_RESIZE}, {"free", "v(p)", OFL_HEAP_FREE},
        {"_ZdlPv", "v(p)", OFL_HEAP_FREE},     {"_ZdaPv", "v(p)", OFL_HEAP_FREE},
        {"_ZdlPvm", "v(pl)", OFL_HEAP_FREE},   {"_ZdaPvm", "v(pl)", OFL_HEAP_FREE},
    };
    if (!call->name || call->flags & IR_VOLATILE || call->operands[0]->opcode != IR_RELOCATION)
        return OFL_HEAP_NONE;
    for (size_t k = 0; k < sizeof known / sizeof *known; k++)
        if (!strcmp(call->name, known[k].name) && !strcmp(call->signature, known[k].signature))
            return known[k].role;
    return OFL_HEAP_NONE;
}

static void lower(struct module *module, struct ir_value *call, struct ir_value *area) {
    struct ir_builder at = ir_before(call);
    if (area->size < (uint64_t)CELL_BYTES * call->operand_count)
        area->size = (uint64_t)CELL_BYTES * call->operand_count;
    for (uint32_t i = 1; i < call->operand_count; i++)
        ir_store(&at, ir_offset(&at, area, (int64_t)i * CELL_BYTES), call->operands[i], CELL_BYTES);

    enum ofl_heap_role role = heap_role_of(call);
    struct ir_value *operands[] = {ir_constant(at.block->function, IR_I32, module->kernel->host_calls.count),
                                   call->operands[0], area, ir_emit(&at, IR_STACK_SAVE, IR_PTR, 0, NULL),
                                   ir_constant(at.block->function, IR_I32, role)};
    LIST_PUSH(module->arena, module->kernel->host_calls,
              {call->name, call->signature, add_site(module, call->location, NULL), role,
               call->operands[0]->index});
    ir_runtime(&at, role ? RUNTIME_HEAP_CALL : RUNTIME_HOST_CALL, operands);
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
