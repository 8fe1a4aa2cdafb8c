#include "plugin/compiler/passes/widen/vectors.h"

#include "plugin/compiler/emit/library.h"
#include "plugin/compiler/utilities/demote.h"

#include <string.h>

static struct ir_value *vector_intrinsic(const struct ir_builder *at, const char *name, enum ir_type type,
                                         uint32_t operand_count, struct ir_value *const *operands) {
    struct ir_value *value = ir_intrinsic(at, name, type, operand_count, operands);
    value->lanes = LANES;
    return value;
}

struct ir_value *as_vector(const struct ir_builder *at, struct ir_value *value) {
    return value->lanes > 1 ? value : vector_intrinsic(at, "vector_broadcast", value->type, 1, &value);
}

struct ir_value *make_ramp(const struct ir_builder *at, struct ir_value *first, int64_t stride) {
    enum ir_type type = first->type == IR_PTR ? IR_I64 : first->type;
    struct ir_value *lanes = vector_intrinsic(at, "vector_lane", type, 0, NULL);
    return ir_binary(at, first->type == IR_PTR ? IR_OFFSET : IR_ADD, first,
                     ir_binary_constant(at, IR_MUL, lanes, (uint64_t)stride));
}

struct ir_value *permute(const struct ir_builder *at, struct ir_value *one, struct ir_value *other,
                         const uint8_t picks[LANES]) {
    struct ir_value *operands[] = {as_vector(at, one), as_vector(at, other)};
    struct ir_value *value = vector_intrinsic(at, "vector_permute", one->type, 2, operands);
    memcpy(value->bits, picks, LANES);
    return value;
}

static struct ir_value *test_mask(const struct ir_builder *at, const char *name, enum ir_type type,
                                  struct ir_value *mask) {
    mask = as_vector(at, mask);
    return ir_intrinsic(at, name, type, 1, &mask);
}

struct ir_value *any_lane(const struct ir_builder *at, struct ir_value *mask) {
    return test_mask(at, "vector_any", IR_I1, mask);
}

struct ir_value *first_lane(const struct ir_builder *at, struct ir_value *mask) {
    return test_mask(at, "vector_first", IR_I32, mask);
}

struct ir_value *extract_lane(const struct ir_builder *at, struct ir_value *vector, struct ir_value *lane) {
    return ir_intrinsic(at, "vector_extract", vector->type, 2, (struct ir_value *[]){vector, lane});
}

struct ir_value *reduce_vector(const struct ir_builder *at, struct reduction reduction,
                               struct ir_value *start, struct ir_value *vector) {
    for (uint32_t distance = LANES / 2; distance; distance /= 2) {
        uint8_t picks[LANES];
        for (uint32_t lane = 0; lane < LANES; lane++)
            picks[lane] = (uint8_t)(lane ^ distance);
        vector = emit_reduction_step(at, reduction, start, vector, permute(at, vector, vector, picks));
    }
    return extract_lane(at, vector, ir_constant(at->block->function, IR_I32, 0));
}

static bool is_vector_operation(const struct ir_value *value) {
    return value->opcode == IR_INTRINSIC && !strncmp(value->name, "vector_", strlen("vector_"));
}

bool has_vector_form(const struct ir_value *value) {
    if (value->opcode != IR_INTRINSIC || is_vector_operation(value))
        return value->opcode <= IR_INTRINSIC || value->opcode == IR_PHI;
    for (uint32_t i = 0; i < value->operand_count; i++)
        if (value->operands[i]->type != value->type)
            return false;
    return intrinsic_takes_vectors(value->name);
}

// Returns the vector of results, which is null if the instruction has none.
static struct ir_value *collect_result(const struct ir_builder *body, struct ir_block *before,
                                       struct ir_block *header, struct ir_value *result,
                                       struct ir_value *lane) {
    if (result->type == IR_VOID)
        return NULL;
    struct ir_value *results = ir_phi(header, result->type);
    results->lanes = LANES;
    ir_add_incoming(results, before, ir_undefined(header->function, result->type));
    ir_add_incoming(results, body->block,
                    vector_intrinsic(body, "vector_insert", result->type, 3,
                                     (struct ir_value *[]){results, lane, result}));
    return results;
}

struct ir_value *run_lane_by_lane(struct ir_value *instruction, struct ir_value *mask) {
    struct ir_function *function = instruction->block->function;
    struct ir_builder before = ir_at_end(instruction->block, instruction->location);
    struct ir_builder header = ir_at_end(ir_add_block(function), instruction->location);
    struct ir_builder body = ir_at_end(ir_add_block(function), instruction->location);
    struct ir_block *rest = ir_split_block(instruction);

    struct ir_value *left = ir_phi(header.block, IR_I32);
    ir_add_incoming(left, before.block, test_mask(&before, "vector_bits", IR_I32, mask));
    ir_jump(&before, header.block);
    ir_branch(&header, ir_compare(&header, IR_NE, left, ir_constant(function, IR_I32, 0)), body.block, rest);

    struct ir_value *lane = ir_intrinsic(&body, "ctz_i32", IR_I32, 1, &left);
    struct ir_value *copy = ir_copy_value(function, instruction);
    for (uint32_t i = 0; i < copy->operand_count; i++)
        copy->operands[i] = extract_lane(&body, copy->operands[i], lane);
    ir_insert(&body, copy);
    ir_replace(instruction, collect_result(&body, before.block, header.block, copy, lane));
    ir_add_incoming(left, body.block,
                    ir_binary(&body, IR_AND, left, ir_binary_constant(&body, IR_SUB, left, 1)));
    ir_jump(&body, header.block);
    return lane;
}

static bool works_on_each_lane(const struct ir_value *value) {
    return (value->opcode <= IR_INTRINSIC || value->opcode == IR_PHI) && !is_vector_operation(value);
}

static bool has_vector_operand(const struct ir_value *value) {
    for (uint32_t i = 0; i < value->operand_count; i++)
        if (value->operands[i]->lanes > 1)
            return true;
    return false;
}

static void match_operands(struct ir_value *value) {
    bool is_broadcast = is_named(value, IR_INTRINSIC, "vector_broadcast");
    if ((is_broadcast || is_named(value, IR_INTRINSIC, "vector_extract")) &&
        (value->operands[0]->lanes > 1) == is_broadcast)
        ir_replace(value, value->operands[0]);
    for (uint32_t i = 0; i < value->operand_count && value->lanes > 1 && works_on_each_lane(value); i++) {
        struct ir_builder at = place_of_use(value, i);
        value->operands[i] = as_vector(&at, value->operands[i]);
    }
}

void spread_lanes(struct ir_function *function) {
    ir_apply_replacements(function);
    ir_analyse_flow(function);
    for (bool changed = true; changed;) {
        changed = false;
        IR_FOR_ALL_INSTRUCTIONS (value, function) {
            if (value->lanes <= 1 && works_on_each_lane(value) && has_vector_operand(value)) {
                value->lanes = LANES;
                changed = true;
            }
        }
    }
    IR_FOR_ALL_INSTRUCTIONS (value, function)
        match_operands(value);
    ir_apply_replacements(function);
}
