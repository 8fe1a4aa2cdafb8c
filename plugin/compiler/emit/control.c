// Terminators, as gotos. A phi is a variable that each predecessor sets on its way out.
#include "plugin/compiler/emit/emitter.h"

#include <inttypes.h>

// A wider range of a switch is tested with comparisons.
enum { MOST_LABELS_A_CASE = 64 };
// Where lanes suspend; see choices.c.
enum { MOST_CASES_A_SWITCH = 8 };

// A phi's own variable is set from `v<id>_in` at the start of its block, so that phis may swap. That also
// makes it harmless to set the inputs of a successor that is not taken.
static void set_phi_inputs(struct emitter *emitter, const struct ir_value *end) {
    for (uint32_t i = 0; i < end->block_count; i++) {
        if (i && end->blocks[i] == end->blocks[i - 1])
            continue;
        IR_FOR_PHIS (phi, end->blocks[i]) {
            const struct ir_value *input = ir_incoming(phi, end->block);
            bool is_any_pointer = input->opcode == IR_UNDEFINED && phi->type == IR_PTR;
            emit_line(emitter, "v%u_in = %s;", phi->id, is_any_pointer ? "0" : operand_text(emitter, input));
        }
    }
}

static void emit_switch(struct emitter *emitter, const struct ir_value *choice) {
    const char *value = operand_text(emitter, choice->operands[0]);
    const char *suffix = choice->operands[0]->type == IR_I64 ? "ul" : "u";
    for (uint32_t i = 1; i < choice->block_count; i++) {
        struct ir_case range = choice->cases[i - 1];
        if (range.high - range.low >= MOST_LABELS_A_CASE)
            emit_line(emitter, "if (%s - %" PRIu64 "ul <= %" PRIu64 "ul) goto b%u;", value, range.low,
                      range.high - range.low, choice->blocks[i]->id);
    }
    emit_line(emitter, "switch ((%s)%s) {", choice->operands[0]->type == IR_I64 ? "ulong" : "uint", value);
    for (uint32_t i = 1; i < choice->block_count; i++) {
        struct ir_case range = choice->cases[i - 1];
        for (uint64_t k = 0; k <= range.high - range.low && range.high - range.low < MOST_LABELS_A_CASE; k++)
            emit_line(emitter, "case %" PRIu64 "%s: goto b%u;", range.low + k, suffix, choice->blocks[i]->id);
    }
    emit_line(emitter, "default: goto b%u;", choice->blocks[0]->id);
    emit_line(emitter, "}");
}

static void emit_shallow_switch(struct emitter *emitter, const struct ir_value *choice) {
    struct choice_case *cases = ARENA_NEW(emitter->arena, struct choice_case, choice->block_count);
    for (uint32_t i = 1; i < choice->block_count; i++)
        cases[i - 1] = (struct choice_case){choice->cases[i - 1],
                                            arena_format(emitter->arena, "b%u", choice->blocks[i]->id)};
    emit_choice(emitter, operand_text(emitter, choice->operands[0]), cases, choice->block_count - 1,
                arena_format(emitter->arena, "b%u", choice->blocks[0]->id));
}

static void emit_stop(struct emitter *emitter, const struct ir_value *end, enum kernel_fault fault,
                      const char *message) {
    const char *detail = end->operand_count ? operand_text(emitter, end->operands[0]) : "0";
    emitter->module->kernel->traits.can_fail |= fault != KERNEL_FAULT_NONE;
    if (fault != KERNEL_FAULT_NONE)
        emit_line(emitter, "OFL_FAIL(%u, %u, %s);", (unsigned)fault, stopping_site(emitter, end, message),
                  detail);
    emit_line(emitter, "goto OFL_EXIT;");
}

void emit_terminator(struct emitter *emitter, const struct ir_value *end) {
    set_phi_inputs(emitter, end);
    switch (end->opcode) {
    case IR_JUMP:
        if (end->blocks[0] != end->block->next)
            emit_line(emitter, "goto b%u;", end->blocks[0]->id);
        break;
    case IR_BRANCH:
        emit_line(emitter, "if (%s) goto b%u; else goto b%u;", operand_text(emitter, end->operands[0]),
                  end->blocks[0]->id, end->blocks[1]->id);
        break;
    case IR_SWITCH:
        if (emitter->module->options->suspends && end->block_count > MOST_CASES_A_SWITCH + 1)
            emit_shallow_switch(emitter, end);
        else
            emit_switch(emitter, end);
        break;
    case IR_RETURN:
        if (end->operand_count)
            emit_line(emitter, "return %s;", operand_text(emitter, end->operands[0]));
        else
            emit_line(emitter, "goto stop;");
        break;
    case IR_FAIL:
        emit_stop(emitter, end, end->index, end->name);
        break;
    case IR_TRAP:
        emit_stop(emitter, end, KERNEL_FAULT_TRAP, end->name);
        break;
    case IR_UNSUPPORTED:
        emitter->module->kernel->traits.has_unsupported = true;
        emit_stop(emitter, end, KERNEL_FAULT_UNSUPPORTED, end->name);
        break;
    default:
        emit_stop(emitter, end, KERNEL_FAULT_TRAP,
                  "reached code that the compiler was told cannot be reached");
        break;
    }
}
