#include "plugin/compiler/ir/runtime.h"

#define ROW(NAME, name, shape, effect, form) {#name, #NAME, shape, RUNTIME_##effect, RUNTIME_##form},
const struct runtime_row runtime_rows[RUNTIME_OPERATION_COUNT] = {RUNTIME_OPERATIONS(ROW)};

bool is_runtime(const struct ir_value *value, enum runtime_operation operation) {
    return value->opcode == IR_RUNTIME && value->index == operation;
}

bool gives_stack_address(const struct ir_value *value) {
    return is_runtime(value, RUNTIME_STACK_BASE) || is_runtime(value, RUNTIME_GROUP_STACK_BASE) ||
           is_runtime(value, RUNTIME_ERRNO_ADDRESS);
}
