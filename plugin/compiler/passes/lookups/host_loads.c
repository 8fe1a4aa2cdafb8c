// Turns the loads that have one value throughout the launch into arguments of the kernel.
//
//   %n = load %chain + 8, pure   =>   %n = ofl_argument(5)
//
// They are captured variables and global pointers. On a device with its own memory each would cost a miss at
// the start of every launch, and a chain of them several in a row. Needs those loads flagged IR_PURE by
// hoist_invariants.
#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/passes/passes.h"

// Each step along a chain of pointers is a chance for the host to fail.
enum { LONGEST_CHAIN = 6 };

// The pointer that the load's address is a constant away from, or null.
static struct ir_value *base_of(struct ir_value *load, int64_t *offset) {
    struct ir_value *base = strip_offsets(load->operands[0], offset);
    while (base->opcode == IR_BITCAST)
        base = base->operands[0];
    return ir_type_size(load->type) <= 8 && *offset == (int32_t)*offset ? base : NULL;
}

static bool is_known_to_host(const struct ir_value *base) {
    return base->opcode == IR_RELOCATION || is_runtime(base, RUNTIME_CHAIN) ||
           (is_runtime(base, RUNTIME_ARGUMENT) && base->operands[0]->opcode == IR_CONSTANT);
}

bool can_load_on_host(const struct module *module, struct ir_value *load) {
    for (int step = 0; step < LONGEST_CHAIN && may_assume(module, ASSUME_HOST_LOADS); step++) {
        int64_t offset = 0;
        load = base_of(load, &offset);
        if (load && is_known_to_host(load))
            return true;
        if (!load || load->opcode != IR_LOAD || !(load->flags & IR_PURE))
            break;
    }
    return false;
}

static uint32_t add_host_load(struct kernel *kernel, struct arena *arena, struct kernel_host_load host_load) {
    for (uint32_t i = 0; i < kernel->host_loads.count; i++) {
        const struct kernel_host_load *known = &kernel->host_loads.items[i];
        if (known->base == host_load.base && known->index == host_load.index &&
            known->offset == host_load.offset && known->bytes == host_load.bytes)
            return i;
    }
    LIST_PUSH(arena, kernel->host_loads, host_load);
    return kernel->host_loads.count - 1;
}

static void hand_over(struct module *module, struct ir_value *load) {
    int64_t offset = 0;
    const struct ir_value *base = base_of(load, &offset);
    struct kernel_host_load host_load = {KERNEL_FROM_CHAIN, 0, (int32_t)offset, ir_type_size(load->type)};
    if (base->opcode == IR_RELOCATION) {
        host_load.base = KERNEL_FROM_RELOCATION;
        host_load.index = base->index;
    } else if (base->operand_count) {
        host_load.base = KERNEL_FROM_ARGUMENT;
        host_load.index = (uint32_t)base->operands[0]->bits[0];
    }
    uint32_t word =
        (module->request->parameter_bytes + 7) / 8 + add_host_load(module->kernel, module->arena, host_load);
    module->kernel->traits.assumptions |= ASSUME_HOST_LOADS;
    struct ir_builder at = ir_before(load);
    struct ir_value *index = ir_constant(module->root, IR_I32, word);
    ir_replace(load, ir_reinterpret(&at, ir_runtime(&at, RUNTIME_ARGUMENT, &index), load->type));
}

void make_host_loads(struct module *module) {
    if (!may_assume(module, ASSUME_HOST_LOADS))
        return;
    // In reverse postorder, the load that gives a base has become an argument before its users are met.
    ir_analyse_flow(module->root);
    IR_FOR_ALL_INSTRUCTIONS (value, module->root) {
        for (uint32_t i = 0; i < value->operand_count; i++)
            value->operands[i] = ir_resolve(value->operands[i]);
        if (value->opcode == IR_LOAD && value->flags & IR_PURE && can_load_on_host(module, value))
            hand_over(module, value);
    }
    simplify(module->root);
}
