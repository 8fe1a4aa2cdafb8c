// Notes how a kernel could meet host threads through memory. The paged cache chooses its protocol by that.
#include "plugin/compiler/emit/emitter.h"

static bool is_unused_sum(const struct emitter *emitter, const struct ir_value *access) {
    return access->opcode == IR_ATOMIC_UPDATE && !emitter->is_used[access->id] &&
           (access->index == IR_UPDATE_ADD || access->index == IR_UPDATE_SUB);
}

static uint32_t kind_of(const struct emitter *emitter, const struct ir_value *access) {
    uint32_t bits = is_unused_sum(emitter, access) ? ir_type_bits(access->type) : 0;
    return bits == 32 ? KERNEL_ADDS_32 : bits == 64 ? KERNEL_ADDS_64 : KERNEL_SHARES_OTHERWISE;
}

void note_sharing(struct emitter *emitter, const struct ir_value *access) {
    uint32_t *sharing = &emitter->module->kernel->traits.sharing;
    if (access->opcode == IR_FENCE) {
        *sharing |= KERNEL_SHARES_OTHERWISE | KERNEL_ORDERS;
        return;
    }
    enum ir_space space = access->operands[0]->space;
    bool is_atomic = access->opcode == IR_ATOMIC_UPDATE || access->opcode == IR_COMPARE_EXCHANGE ||
                     access->flags & IR_ATOMIC;
    bool is_word = access->opcode != IR_COPY && access->opcode != IR_FILL;
    if (space == IR_PRIVATE || space == IR_SCRATCH)
        return;
    // Lanes never ask the host about a mapped word.
    if (is_atomic && access->flags & IR_MAPPED)
        sharing = &emitter->module->kernel->traits.mapped_sharing;
    if (is_atomic && (space == IR_LOCAL || (space != IR_OUTER && !emitter->module->options->is_loop)))
        *sharing |= KERNEL_SHARES_LOCALS;
    if (space == IR_LOCAL)
        return;
    if (is_atomic || (is_word && access->flags & IR_VOLATILE))
        *sharing |= kind_of(emitter, access) | (access->flags & IR_RELAXED ? 0 : KERNEL_ORDERS);
    else if (access->opcode != IR_LOAD)
        *sharing |= KERNEL_STORES;
}
