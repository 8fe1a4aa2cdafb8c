// Sorts instructions by whether they can suspend a lane, and by whether running them twice could be seen.
#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/ir/runtime.h"
#include "plugin/compiler/passes/suspend/suspension.h"

enum { EFFECT_UPDATES = EFFECT_READS | EFFECT_WRITES };

static uint32_t ordering_effects(const struct ir_value *write) {
    bool is_atomic = write->opcode != IR_STORE || write->flags & IR_ATOMIC;
    return is_atomic && !(write->flags & IR_RELAXED) ? EFFECT_RELEASES : EFFECT_PUBLISHES;
}

// That of a resident word cannot miss, but it may have to wait until the lane's stores can be seen.
static uint32_t update_effects(const struct ir_value *update) {
    // No other lane looks at a deferred sum, and the host does only between bursts.
    uint32_t effects = EFFECT_UPDATES | (update->flags & IR_DEFERRED ? 0 : ordering_effects(update));
    return effects | (update->flags & IR_MAPPED && !(effects & EFFECT_RELEASES) ? 0 : EFFECT_RESUMES);
}

static uint32_t access_effects(const struct ir_value *access) {
    bool is_store = access->opcode == IR_STORE;
    uint32_t effects = is_store ? EFFECT_WRITES : EFFECT_READS;
    enum ir_space space = access->operands[0]->space;
    bool is_shared = access->flags & (IR_VOLATILE | IR_ATOMIC);
    int64_t offset = 0;
    if (is_runtime(strip_offsets(access->operands[0], &offset), RUNTIME_STAGING))
        return 0;
    if (space == IR_PRIVATE || space == IR_SCRATCH || (space == IR_LOCAL && !is_shared))
        return effects;
    if (is_store && is_shared)
        return update_effects(access);
    if (is_store)
        effects |= ordering_effects(access);
    if (access->flags & IR_MAPPED)
        return effects;
    // A wide store is two, and the second may miss when the first is done.
    bool is_wide_store = is_store && ir_type_size(access->operands[1]->type) > sizeof(uint64_t);
    return effects | (is_shared || is_wide_store ? EFFECT_RESUMES : EFFECT_MISSES);
}

static uint32_t call_effects(const struct suspension *callee) {
    uint32_t effects = callee->writes ? EFFECT_UPDATES : EFFECT_READS;
    if (callee->may_suspend)
        effects |= callee->writes || has_resume_points(callee) ? EFFECT_RESUMES : EFFECT_MISSES;
    if (callee->publishes && !callee->releases)
        effects |= EFFECT_PUBLISHES;
    return effects | (callee->spends_fuel ? EFFECT_SPENDS_FUEL : 0);
}

static uint32_t runtime_effects(const struct ir_value *call) {
    switch ((enum runtime_operation)call->index) {
    case RUNTIME_BARRIER:
    case RUNTIME_SWAP:
        return EFFECT_MEETS | EFFECT_UPDATES;
    case RUNTIME_EXCEPTION:
    case RUNTIME_LOAD_PIECE:
        return EFFECT_READS;
    case RUNTIME_STAGE:
        return EFFECT_READS | EFFECT_MISSES;
    case RUNTIME_COMMIT:
        return EFFECT_WRITES | EFFECT_PUBLISHES | EFFECT_MISSES;
    case RUNTIME_STAGING: // a fast path leaves here
        return EFFECT_MISSES;
    case RUNTIME_STAGED:
    case RUNTIME_FIRST_CHUNK:
    case RUNTIME_CHUNK_BEGIN:
    case RUNTIME_CHUNK_END:
    case RUNTIME_SET_ITERATION:
    case RUNTIME_JOIN:
    case RUNTIME_PREFETCH:
    case RUNTIME_MAP_RANGE:
    case RUNTIME_MAP_BYTES:
    case RUNTIME_MAP_EITHER:
    case RUNTIME_HAS_MISSED:
    case RUNTIME_SETTLE:
    case RUNTIME_SETTLE_ALL:
        return 0;
    default:
        if (runtime_rows[call->index].effect == RUNTIME_IS_PURE)
            return 0;
        return EFFECT_UPDATES | (runtime_rows[call->index].effect == RUNTIME_MAY_STOP ? EFFECT_RESUMES : 0);
    }
}

uint32_t suspension_effects(const struct module *module, const struct ir_value *instruction) {
    switch (instruction->opcode) {
    case IR_LOAD:
    case IR_STORE:
        return access_effects(instruction);
    case IR_COPY:
    case IR_FILL:
        return EFFECT_UPDATES | EFFECT_RESUMES | EFFECT_SPENDS_FUEL |
               (instruction->operands[0]->space == IR_LOCAL ? 0 : EFFECT_PUBLISHES);
    case IR_ATOMIC_UPDATE:
    case IR_COMPARE_EXCHANGE:
        return instruction->operands[0]->space == IR_SCRATCH ? EFFECT_UPDATES : update_effects(instruction);
    case IR_FENCE:
        return EFFECT_UPDATES | EFFECT_RESUMES | ordering_effects(instruction);
    case IR_INVOKE:
        return call_effects(&module->suspensions[instruction->callee->id]);
    case IR_RUNTIME:
        return runtime_effects(instruction);
    default:
        return 0;
    }
}
