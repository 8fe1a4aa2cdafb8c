#include "plugin/compiler/utilities/demote.h"

#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/ir/flow.h"
#include "plugin/compiler/utilities/ssa.h"

// A variable is a slot that its function does not list, with this name.
static const char variable_name[] = "variable";

struct ir_value *new_variable(struct ir_function *function) {
    struct ir_value *variable = ir_new_value(function, IR_SLOT, IR_PTR, 0, 0);
    variable->name = variable_name;
    return variable;
}

bool is_variable(const struct ir_value *address) {
    return address->name == variable_name;
}

struct ir_value *read_variable(const struct ir_builder *at, struct ir_value *variable, enum ir_type type) {
    return ir_load(at, type, variable, 1);
}

void write_variable(const struct ir_builder *at, struct ir_value *variable, struct ir_value *value) {
    ir_store(at, variable, value, 1);
}

void promote_variables(struct ir_function *function) {
    LIST(struct variable) variables = {0};
    ir_apply_replacements(function);
    ir_analyse_flow(function);
    IR_FOR_ALL_INSTRUCTIONS (access, function) {
        if (!is_plain_access(access) || !is_variable(access->operands[0]))
            continue;
        struct ir_value *variable = access->operands[0];
        if (!variable->index) {
            LIST_PUSH(function->arena, variables, {.type = accessed_type(access)});
            variable->index = variables.count;
        }
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only this function sets a variable's index
        LIST_PUSH(function->arena, variables.items[variable->index - 1].accesses, access);
    }
    rewrite_in_ssa_form(function, variables.items, variables.count);
    ir_apply_replacements(function);
}

struct ir_builder place_of_use(struct ir_value *user, uint32_t operand) {
    return ir_before(user->opcode == IR_PHI ? user->blocks[operand]->last : user);
}

void demote_phis(struct ir_block *block) {
    IR_FOR_PHIS (phi, block) {
        struct ir_builder start = ir_at_start(block);
        struct ir_value *variable = new_variable(block->function);
        ir_replace(phi, read_variable(&start, variable, phi->type));
        for (uint32_t i = 0; i < phi->operand_count; i++) {
            struct ir_builder at = place_of_use(phi, i);
            write_variable(&at, variable, phi->operands[i]);
        }
    }
}

demoted_list demote_uses(struct ir_function *function, use_filter *filter, const void *context) {
    uint32_t value_count = function->value_count;
    struct ir_value **variables = ARENA_NEW(function->arena, struct ir_value *, value_count);
    demoted_list demoted = {0};
    IR_FOR_ALL_INSTRUCTIONS (user, function) {
        for (uint32_t i = 0; i < user->operand_count && user->id < value_count; i++) {
            struct ir_value *value = user->operands[i];
            struct ir_builder at = place_of_use(user, i);
            if (!value->block || value->block == at.block || !filter(context, value, at.block))
                continue;
            if (!variables[value->id]) {
                struct ir_builder after = ir_after(value);
                variables[value->id] = new_variable(function);
                write_variable(&after, variables[value->id], value);
                LIST_PUSH(function->arena, demoted, {value, variables[value->id]});
            }
            user->operands[i] = read_variable(&at, variables[value->id], value->type);
        }
    }
    return demoted;
}
