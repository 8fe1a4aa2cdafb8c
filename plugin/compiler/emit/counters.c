// Looks a counter up once in each burst, where lanes suspend.
//
//   OFL_ATOMIC(add, ..., v3, ...)   =>   OFL_FIND_COUNTER(0, 32, v3) as the kernel begins; OFL_COUNT(0, add,
//   ...)
//
// OpenCL 1.2 gives lanes no way to add together but a barrier. A GPU's compiler does it for a warp, if it can
// see that all of the lanes have one address, and after a lookup in a loop it cannot.
#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/emit/emitter.h"
#include "plugin/compiler/ir/runtime.h"

static bool is_same_for_all_lanes(const struct ir_value *root, const struct ir_value *first_effect) {
    if (root->opcode == IR_RELOCATION)
        return true;
    const struct ir_value *source = root->opcode == IR_BITCAST ? root->operands[0] : root;
    if (!is_runtime(source, RUNTIME_ARGUMENT) && !is_runtime(source, RUNTIME_CHAIN))
        return false;
    const struct ir_value *value = first_effect;
    while (value && value != root)
        value = value->previous;
    return value;
}

static bool may_count(const struct ir_value *value) {
    return value->opcode == IR_ATOMIC_UPDATE &&
           (value->index == IR_UPDATE_ADD || value->index == IR_UPDATE_SUB) &&
           !(value->flags & (IR_DEFERRED | IR_MAPPED));
}

int32_t counter_of(const struct emitter *emitter, const struct ir_value *atomic) {
    if (emitter->function != emitter->module->root || !emitter->counter_count || !may_count(atomic))
        return -1;
    struct address address = split_address(atomic->operands[0]);
    for (uint32_t k = 0; k < emitter->counter_count; k++) {
        struct address known = split_address(emitter->counters[k]->operands[0]);
        if (differ_by_constant(&address, &known) && address.constant == known.constant &&
            atomic->type == emitter->counters[k]->type)
            return (int32_t)k;
    }
    return -1;
}

void find_counters(struct emitter *emitter, const struct ir_value *first_effect) {
    if (!emitter->module->options->maps_ranges)
        return;
    IR_FOR_ALL_INSTRUCTIONS (value, emitter->function) {
        if (!may_count(value) || emitter->counter_count == MOST_COUNTERS || counter_of(emitter, value) >= 0)
            continue;
        struct address address = split_address(value->operands[0]);
        if (address.term_count || !is_same_for_all_lanes(address.root, first_effect))
            continue;
        emit_line(emitter, "OFL_FIND_COUNTER(%u, %u, %s + %jd);", emitter->counter_count,
                  ir_type_bits(value->type), operand_text(emitter, address.root), (intmax_t)address.constant);
        emitter->counters[emitter->counter_count++] = value;
    }
}
