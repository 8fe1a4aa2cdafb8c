// Checks that a function is well formed, in three rounds that each rely on the one before: the lists of
// blocks and instructions; each instruction's operands and types; and phis and dominance.
//
// Unreachable blocks are allowed, and take no part in the last round.
#include "plugin/compiler/ir/builder.h"
#include "plugin/compiler/ir/flow.h"
#include "plugin/compiler/ir/forms.h"
#include "plugin/compiler/ir/print.h"
#include "plugin/compiler/ir/typing.h"

#include <inttypes.h>

struct verifier {
    const struct ir_function *function;
    struct arena *arena;
    struct ir_numbering numbering;
    const struct ir_value **values; // by id: the parameters, slots and instructions
    // By a block's id: its twin in an analysed copy of the graph, or null if it is unreachable.
    struct ir_block **twins;
    const struct ir_value **last_phi; // by a block's id: the last phi that listed it
};

typedef const char *instruction_check(struct verifier *verifier, const struct ir_value *value);

static bool claim_id(struct verifier *verifier, const struct ir_value *value) {
    if (value->id >= verifier->function->value_count || verifier->values[value->id])
        return false;
    verifier->values[value->id] = value;
    return true;
}

static const char *check_leaves(struct verifier *verifier) {
    const struct ir_function *function = verifier->function;
    for (uint32_t i = 0; i < function->parameters.count; i++) {
        const struct ir_value *parameter = function->parameters.items[i];
        if (parameter->opcode != IR_PARAMETER || parameter->index != i || parameter->type == IR_VOID ||
            !claim_id(verifier, parameter))
            return "a parameter is malformed";
    }
    for (uint32_t i = 0; i < function->slots.count; i++) {
        const struct ir_value *slot = function->slots.items[i];
        if (slot->opcode != IR_SLOT || slot->type != IR_PTR || !claim_id(verifier, slot))
            return "a slot is malformed";
    }
    return NULL;
}

static const char *check_blocks(const struct verifier *verifier) {
    const struct ir_function *function = verifier->function;
    if (!function->first && !(function->flags & IR_FUNCTION_OUTER_CALL))
        return "it has no blocks";
    uint32_t position = 0;
    IR_FOR_BLOCKS (block, function) {
        if (ir_block_number(&verifier->numbering, block) != position)
            return "a block has a wrong id or function";
        if ((block->next ? block->next->previous : function->last) != block)
            return "its list of blocks is broken";
        if (!block->first)
            return arena_format(verifier->arena, "b%" PRIu32 " is empty", position);
        position++;
    }
    return NULL;
}

static const char *check_position(struct verifier *verifier, const struct ir_value *value) {
    if (!claim_id(verifier, value))
        return "its id is out of range or taken";
    if ((value->next ? value->next->previous : value->block->last) != value)
        return "the list of instructions is broken";
    if (ir_is_terminator(value) != !value->next)
        return value->next ? "a terminator must end its block" : "the block has no terminator";
    if (value->opcode == IR_PHI && value->previous && value->previous->opcode != IR_PHI)
        return "phis must come first";
    return NULL;
}

static const char *check_operand(const struct verifier *verifier, const struct ir_value *operand) {
    const struct ir_function *function = verifier->function;
    if (!operand)
        return "an operand is null";
    if (operand->replacement)
        return "an operand has been replaced";
    if (operand->opcode == IR_SYMBOL && operand->index >= function->symbols.count)
        return "it names a symbol that the function lacks";
    if (ir_is_literal(operand))
        return NULL;
    if (operand->id >= function->value_count || verifier->values[operand->id] != operand)
        return "an operand is not in the function";
    return NULL;
}

static const char *check_instruction(struct verifier *verifier, const struct ir_value *value) {
    for (uint32_t i = 0; i < value->operand_count; i++) {
        const char *problem = check_operand(verifier, value->operands[i]);
        if (problem)
            return problem;
    }
    for (uint32_t i = 0; i < value->block_count; i++) {
        uint32_t number = ir_block_number(&verifier->numbering, value->blocks[i]);
        if (number == IR_NOT_NUMBERED)
            return "it names a block that is not in the function";
        if (number == 0 && value->opcode != IR_PHI)
            return "the entry cannot have a predecessor";
    }
    return ir_check_types(verifier->function, value);
}

// ir_analyse_flow reorders and removes blocks, so it gets a copy that has the edges alone.
static void analyse_twins(struct verifier *verifier) {
    const struct ir_function *function = verifier->function;
    struct ir_function *graph = ir_new_function(verifier->arena, function->name, IR_VOID);
    struct ir_block **twins = ARENA_NEW(verifier->arena, struct ir_block *, function->block_count);
    IR_FOR_BLOCKS (block, function) {
        twins[block->id] = ir_add_block(graph);
        twins[block->id]->id = block->id;
    }
    graph->block_count = function->block_count;
    IR_FOR_BLOCKS (block, function) {
        struct ir_value *edges = ir_new_value(graph, IR_SWITCH, IR_VOID, 0, block->last->block_count);
        for (uint32_t i = 0; i < edges->block_count; i++)
            edges->blocks[i] = twins[block->last->blocks[i]->id];
        ir_insert(&(struct ir_builder){.block = twins[block->id]}, edges);
    }
    ir_analyse_flow(graph);
    IR_FOR_BLOCKS (twin, graph)
        verifier->twins[twin->id] = twin;
}

static bool is_available(const struct verifier *verifier, const struct ir_value *value,
                         const struct ir_block *at_end_of) {
    if (ir_is_leaf(value))
        return true;
    const struct ir_block *defined_in = verifier->twins[value->block->id];
    return defined_in && ir_dominates(defined_in, verifier->twins[at_end_of->id]);
}

static const char *check_phi(struct verifier *verifier, const struct ir_value *phi) {
    uint32_t reachable = 0;
    for (uint32_t i = 0; i < phi->block_count; i++) {
        const struct ir_block *from = phi->blocks[i];
        if (verifier->last_phi[from->id] == phi)
            return "it lists a block twice";
        verifier->last_phi[from->id] = phi;
        if (!verifier->twins[from->id])
            continue;
        if (!is_available(verifier, phi->operands[i], from))
            return "a value does not dominate its edge";
        reachable++;
    }
    const ir_block_list *predecessors = &verifier->twins[phi->block->id]->predecessors;
    for (uint32_t i = 0; i < predecessors->count; i++) {
        if (verifier->last_phi[predecessors->items[i]->id] != phi)
            return "it lacks a value for a predecessor";
    }
    return reachable == predecessors->count ? NULL : "it lists a block that is no predecessor";
}

static bool is_used_too_early(const struct ir_value *value, const struct ir_value *const *pending) {
    for (uint32_t i = 0; i < value->operand_count; i++) {
        const struct ir_value *operand = value->operands[i];
        if (operand->block == value->block && pending[operand->id])
            return true;
    }
    return false;
}

// Strikes each instruction off `values`, so that those left are the ones that come later.
static const char *check_dominance(struct verifier *verifier, const struct ir_value *value) {
    bool is_early = is_used_too_early(value, verifier->values);
    verifier->values[value->id] = NULL;
    if (!verifier->twins[value->block->id])
        return NULL;
    if (value->opcode == IR_PHI)
        return check_phi(verifier, value);
    for (uint32_t i = 0; i < value->operand_count; i++) {
        if (is_early || !is_available(verifier, value->operands[i], value->block))
            return "an operand does not dominate it";
    }
    return NULL;
}

static const char *check_each(struct verifier *verifier, instruction_check *check) {
    IR_FOR_BLOCKS (block, verifier->function) {
        IR_FOR_INSTRUCTIONS (value, block) {
            const char *problem = value->block == block ? check(verifier, value) : "it names another block";
            if (!problem)
                continue;
            struct text line = {0};
            ir_print_instruction(verifier->arena, &line, &verifier->numbering, value);
            return arena_format(verifier->arena, "b%" PRIu32 ": `%s`: %s",
                                ir_block_number(&verifier->numbering, block), line.bytes, problem);
        }
    }
    return NULL;
}

static const char *find_problem(struct verifier *verifier) {
    const char *problem = check_leaves(verifier);
    if (!problem)
        problem = check_blocks(verifier);
    if (!problem)
        problem = check_each(verifier, check_position);
    if (!problem)
        problem = check_each(verifier, check_instruction);
    if (problem || !verifier->function->first)
        return problem;
    analyse_twins(verifier);
    return check_each(verifier, check_dominance);
}

const char *ir_verify(const struct ir_function *function) {
    struct arena *arena = function->arena;
    struct verifier verifier = {
        .function = function,
        .arena = arena,
        .numbering = ir_number(arena, function),
        .values = ARENA_NEW(arena, const struct ir_value *, function->value_count),
        .twins = ARENA_NEW(arena, struct ir_block *, function->block_count),
        .last_phi = ARENA_NEW(arena, const struct ir_value *, function->block_count),
    };
    const char *problem = find_problem(&verifier);
    return problem ? arena_format(arena, "%s: %s", function->name, problem) : NULL;
}
