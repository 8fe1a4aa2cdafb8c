// Keeps the places of ranges relative to the start of the cache, where lanes suspend. A lane may save such a
// value, and the cache may then grow into another buffer.
//
//   v2 = ofl_range_delta(cx, 0); ...        v2 = ofl_range_delta(cx, 0); OFL_MAKE_RELATIVE(v2); ...
//   OFL_LOAD(mapped, 32, v9, v8, 0)    =>   OFL_LOAD(mapped, 32, v9, (v8 + OFL_ORIGIN), 0)
//
// The places that single lookups give stay as they are: a lane is told to forget those.
#include "plugin/compiler/emit/emitter.h"
#include "plugin/compiler/ir/runtime.h"

static bool maps_range(const struct ir_value *value) {
    return is_runtime(value, RUNTIME_RANGE_DELTA) || is_runtime(value, RUNTIME_MAP_RANGE);
}

static bool is_derived(const bool *is_relative, const struct ir_value *value) {
    bool computes = value->opcode == IR_PHI || (ir_is_pure(value) && value->opcode != IR_LOAD);
    for (uint32_t i = 0; i < value->operand_count && computes && value->type != IR_I1; i++)
        if (is_relative[value->operands[i]->id])
            return true;
    return maps_range(value);
}

void find_relative_places(struct emitter *emitter) {
    emitter->is_relative = NULL;
    if (!emitter->module->suspensions || emitter->function != emitter->module->root)
        return;
    bool *is_relative = ARENA_NEW(emitter->arena, bool, emitter->function->value_count);
    for (bool changed = true; changed;) {
        changed = false;
        IR_FOR_ALL_INSTRUCTIONS (value, emitter->function) {
            bool is_new = !is_relative[value->id] && is_derived(is_relative, value);
            is_relative[value->id] |= is_new;
            changed |= is_new;
        }
    }
    emitter->is_relative = is_relative;
}

void make_place_relative(struct emitter *emitter, const struct ir_value *value) {
    if (emitter->is_relative && maps_range(value))
        emit_line(emitter, "OFL_MAKE_RELATIVE%s(v%u);",
                  is_runtime(value, RUNTIME_MAP_RANGE) ? "_IF_MAPPED" : "", value->id);
}

const char *address_text(struct emitter *emitter, const struct ir_value *access) {
    const struct ir_value *address = access->operands[0];
    const char *text = operand_text(emitter, address);
    bool is_relative = emitter->is_relative && emitter->is_relative[address->id] && access->flags & IR_MAPPED;
    return is_relative ? arena_format(emitter->arena, "(%s + OFL_ORIGIN)", text) : text;
}
