// Saves a lane's values in its record, and restores them.
#include "plugin/compiler/emit/suspension.h"
#include "plugin/compiler/ir/runtime.h"

const struct suspension *plan_of(const struct emitter *emitter) {
    const struct suspension *plans = emitter->module->suspensions;
    return plans ? &plans[emitter->function->id] : NULL;
}

bool is_root(const struct emitter *emitter) {
    return emitter->function == emitter->module->root;
}

uint32_t label_number(const struct loop *loop) {
    return loop ? loop->header->id + 1 : 0;
}

void emit_label(struct emitter *emitter, const char *name, uint32_t number) {
    text_format(emitter->arena, &emitter->body, "%s%u:;\n", name, number);
}

void emit_record_label(struct emitter *emitter, const char *name, uint32_t number) {
    emit_label(emitter, name, number);
    emit_line(emitter, "OFL_FIND_RECORD();");
}

const char *word_text(struct emitter *emitter, uint32_t word) {
    if (leaves_by_joins(emitter->module))
        return arena_format(emitter->arena, "OFL_KEPT(ulong, %u)", word);
    if (is_root(emitter))
        return arena_format(emitter->arena, "OFL_HELD(%u)", word);
    return arena_format(emitter->arena, "OFL_WORD(%u)", plan_of(emitter)->first_word + word);
}

const char *narrow_word_text(struct emitter *emitter, uint32_t word) {
    return leaves_by_joins(emitter->module) ? arena_format(emitter->arena, "OFL_KEPT(uint, %u)", word)
                                            : word_text(emitter, word);
}

static const char *word_for(struct emitter *emitter, const struct ir_value *value, uint32_t word) {
    return (ir_type_size(value->type) <= sizeof(uint32_t) ? narrow_word_text : word_text)(emitter, word);
}

const char *arrays_of(const struct ir_value *value) {
    if (value->space == IR_PRIVATE)
        return "ofl_arrays";
    return value->space == IR_SCRATCH ? "cx.arrays" : NULL;
}

void save_values(struct emitter *emitter, ir_value_list values, uint32_t word) {
    for (uint32_t i = 0; i < values.count; word += saved_words_of(values.items[i++])) {
        const struct ir_value *value = values.items[i];
        const char *to = word_for(emitter, value, word);
        if (saved_words_of(value) == 2)
            emit_line(emitter, "%s = v%u.x, %s = v%u.y;", to, value->id, word_text(emitter, word + 1),
                      value->id);
        else if (arrays_of(value))
            emit_line(emitter, "%s = v%u - %s;", to, value->id, arrays_of(value));
        else if (ir_is_float(value->type))
            emit_line(emitter, "%s = as_%s(v%u);", to, value->type == IR_F32 ? "uint" : "ulong", value->id);
        else
            emit_line(emitter, "%s = (ulong)v%u;", to, value->id);
    }
}

void restore_values(struct emitter *emitter, ir_value_list values, uint32_t word, const char *suffix) {
    for (uint32_t i = 0; i < values.count; word += saved_words_of(values.items[i++])) {
        const struct ir_value *value = values.items[i];
        const char *to = arena_format(emitter->arena, "v%u%s", value->id, suffix);
        const char *from = word_for(emitter, value, word);
        if (saved_words_of(value) == 2)
            emit_line(emitter, "%s = (ulong2)(%s, %s);", to, from, word_text(emitter, word + 1));
        else if (arrays_of(value))
            emit_line(emitter, "%s = %s + (long)%s;", to, arrays_of(value), from);
        else if (ir_is_float(value->type))
            emit_line(emitter, value->type == IR_F32 ? "%s = as_float((uint)%s);" : "%s = as_double(%s);", to,
                      from);
        // A lookup that succeeded holds only until the cache is emptied.
        else if (is_runtime(value, RUNTIME_HAS_MISSED))
            emit_line(emitter, "%s = %s || OFL_HAS_LOST_PLACES;", to, from);
        else
            emit_line(emitter, "%s = (%s)%s;", to, type_name_of(emitter, value), from);
    }
}

void clear_values(struct emitter *emitter, ir_value_list values, const char *suffix) {
    for (uint32_t i = 0; i < values.count; i++)
        emit_line(emitter, "v%u%s = %s;", values.items[i]->id, suffix,
                  arrays_of(values.items[i]) ? arrays_of(values.items[i]) : "0");
}
