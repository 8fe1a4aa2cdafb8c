// Makes the test that starts each use of a function's static variable an ordinary load.
//
//   %done = load @guard atomic   =>   %done = load @guard
//
// No lane ever sets that byte, and it is set only if the variable was ready before the launch: see struct
// guard_stand_in. As an atomic it would cost a fence, and a trip to the host whenever host threads are
// running.
#include "plugin/compiler/passes/passes.h"

#include <string.h>

static bool is_guard(const struct ir_value *address) {
    return address->opcode == IR_RELOCATION && address->name &&
           strncmp(address->name, "_ZGVZ", strlen("_ZGVZ")) == 0;
}

void relax_static_guards(struct ir_function *function) {
    IR_FOR_ALL_INSTRUCTIONS (value, function)
        if (value->opcode == IR_LOAD && is_guard(value->operands[0]))
            value->flags &= ~(uint32_t)(IR_ATOMIC | IR_VOLATILE);
}
