// Gives each lane its own copy of the two thread-local variables through which std::call_once passes its
// callable.
//
//   store @std::__once_callable, %f   =>   store stack_base + offset, %f
//
// Otherwise all the iterations would share the launching thread's, and clear them under each other.
// libofl/device_library/once.c reads the copies, as `__offload_once_request`, and hands them to the host.
#include "plugin/compiler/passes/passes.h"

enum { RESERVED_BYTES = 64 }; // keeps the stack above it aligned

static const struct {
    const char *name;
    uint32_t offset;
} variables[] = {{"_ZSt15__once_callable", 0}, {"_ZSt11__once_call", 8}, {"__offload_once_request", 0}};

// Returns whether the operand was one of the variables.
static bool redirect(struct ir_value *user, uint32_t position, uint32_t start) {
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        if (!is_named(user->operands[position], IR_RELOCATION, variables[i].name))
            continue;
        struct ir_builder at = ir_before(user->opcode == IR_PHI ? user->block->function->first->first : user);
        struct ir_value *base = ir_runtime(&at, RUNTIME_STACK_BASE, NULL);
        user->operands[position] = ir_offset(&at, base, start + variables[i].offset);
        return true;
    }
    return false;
}

void separate_once_requests(struct module *module) {
    bool is_used = false;
    IR_FOR_FUNCTIONS (function, module) {
        IR_FOR_ALL_INSTRUCTIONS (value, function) {
            for (uint32_t i = 0; i < value->operand_count; i++)
                is_used |= redirect(value, i, module->kernel->traits.stack_bytes);
        }
    }
    if (is_used)
        module->kernel->traits.stack_bytes += RESERVED_BYTES;
}
