// Lets the many lanes of a GPU share one copy of a reduced array of integers, as a histogram needs.
//
//   %n = load %bin; store %bin, %n + 1   =>   atomic_update add %bin, 1
//
// A copy for each lane would fit no cache. So if the iteration does nothing with the array but such updates,
// each work-group has one in its scratch-pad. An array that is too large for that is updated in place. Needs
// the root to be `iteration`, with its calls inlined.
#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/passes/lower/accumulators.h"
#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/utilities/reduction.h"

enum {
    FIRST_ACCUMULATOR = 3,
    // Lanes would queue for so few elements, and can each keep them close by.
    LARGEST_OWN_ARRAY = 64,
    // The host adds up the groups' copies. For a larger array that takes longer than the lanes save.
    LARGEST_GROUP_ARRAY = 8192,
};

struct update {
    struct ir_value *load;
    struct ir_value *step;
    struct ir_value *store;
};

struct array {
    struct ir_function *iteration;
    struct reduction reduction;
    uint32_t *use_counts; // by value id
    bool *is_address;     // likewise
    LIST(struct update) updates;
};

static bool is_step(const struct array *array, const struct ir_value *step, uint32_t position) {
    static const enum ir_opcode opcodes[] = {
        [OFFLOAD_ADD] = IR_ADD, [OFFLOAD_AND] = IR_AND, [OFFLOAD_OR] = IR_OR, [OFFLOAD_XOR] = IR_XOR};
    enum ir_opcode opcode = opcodes[array->reduction.operation];
    return step->opcode == opcode || (step->opcode == IR_SUB && opcode == IR_ADD && position == 0);
}

// `load` is the array's latest access, if that is one.
static bool add_update(struct array *array, struct ir_value *load, struct ir_value *store) {
    struct ir_value *step = store->operands[1];
    if (!load || step->type != array->reduction.type || step->operand_count != 2 || step->lanes > 1)
        return false;
    uint32_t position = step->operands[1] == load;
    struct address from = split_address(load->operands[0]);
    struct address to = split_address(store->operands[0]);
    LIST_PUSH(array->iteration->arena, array->updates, {load, step, store});
    return step->operands[position] == load && is_step(array, step, position) &&
           array->use_counts[load->id] == 1 && array->use_counts[step->id] == 1 &&
           differ_by_constant(&from, &to) && from.constant == to.constant;
}

static bool find_updates(struct array *array) {
    IR_FOR_BLOCKS (block, array->iteration) {
        struct ir_value *load = NULL;
        IR_FOR_INSTRUCTIONS (value, block) {
            if (!value->operand_count || !array->is_address[value->operands[0]->id])
                continue;
            array->is_address[value->id] = value->opcode == IR_OFFSET;
            if (value->opcode == IR_OFFSET)
                continue;
            if (!is_plain_access(value) ||
                (value->opcode == IR_LOAD ? load != NULL : !add_update(array, load, value)))
                return false;
            load = value->opcode == IR_LOAD ? value : NULL;
        }
        if (load)
            return false;
    }
    IR_FOR_ALL_INSTRUCTIONS (value, array->iteration)
        for (uint32_t i = value->opcode != IR_PHI; i < value->operand_count; i++)
            if (array->is_address[value->operands[i]->id])
                return false;
    return true;
}

// A scratch-pad has only 32-bit atomics. The halves need not change at once, since nothing reads them yet.
static void update_halves(struct ir_value *before, enum ir_update update, struct ir_value *address,
                          struct ir_value *operand) {
    struct ir_builder at = ir_before(before);
    struct ir_value *low = ir_unary(&at, IR_TRUNC, IR_I32, operand);
    struct ir_value *high = ir_unary(&at, IR_TRUNC, IR_I32, ir_binary_constant(&at, IR_LSHR, operand, 32));
    struct ir_value *old = ir_relaxed_update(&at, update, address, low);
    if (update == IR_UPDATE_ADD) {
        struct ir_value *carries = ir_compare(&at, IR_ULT, ir_binary(&at, IR_ADD, old, low), old);
        high = ir_binary(&at, IR_ADD, high, ir_unary(&at, IR_ZEXT, IR_I32, carries));
    }
    struct ir_block *rest = ir_split_block(before);
    at = ir_at_end(at.block, at.location);
    struct ir_value *neutral =
        ir_constant(at.block->function, IR_I32, update == IR_UPDATE_AND ? UINT32_MAX : 0);
    struct ir_builder changes = branch_off_if(&at, ir_compare(&at, IR_NE, high, neutral));
    ir_relaxed_update(&changes, update, ir_offset(&changes, address, sizeof(uint32_t)), high);
    ir_jump(&changes, rest);
    ir_jump(&at, rest);
}

static void make_atomic(const struct array *array, const struct update *found, enum object_home home) {
    static const enum ir_update updates[] = {[OFFLOAD_ADD] = IR_UPDATE_ADD,
                                             [OFFLOAD_AND] = IR_UPDATE_AND,
                                             [OFFLOAD_OR] = IR_UPDATE_OR,
                                             [OFFLOAD_XOR] = IR_UPDATE_XOR};
    struct ir_builder at = ir_before(found->store);
    struct ir_value *operand = found->step->operands[found->step->operands[0] == found->load];
    if (found->step->opcode == IR_SUB)
        operand = ir_binary(&at, IR_SUB, ir_constant(array->iteration, operand->type, 0), operand);
    if (home == OBJECT_OF_GROUP && operand->type == IR_I64)
        update_halves(found->store, updates[array->reduction.operation], found->store->operands[0], operand);
    else
        ir_relaxed_update(&at, updates[array->reduction.operation], found->store->operands[0], operand);
    ir_remove(found->store);
    ir_remove(found->step);
    ir_remove(found->load);
}

static bool is_candidate(uint32_t word, const struct reduced_object *object) {
    enum offload_operator operation = OFFLOAD_CLAUSE_OPERATOR(word);
    return word & OFFLOAD_IS_OBJECT && !(word & OFFLOAD_IS_BOXED) && object->bytes > LARGEST_OWN_ARRAY &&
           OFFLOAD_CLAUSE_TYPE(word) >= OFFLOAD_I32 && OFFLOAD_CLAUSE_TYPE(word) <= OFFLOAD_U64 &&
           (operation == OFFLOAD_ADD || (operation >= OFFLOAD_AND && operation <= OFFLOAD_XOR));
}

static bool share_array(struct module *module, uint32_t number, enum object_home home) {
    struct ir_function *iteration = module->root;
    ir_analyse_flow(iteration);
    struct array array = {iteration, describe_reduction(module->request->reductions[number]),
                          .use_counts = ARENA_NEW(module->arena, uint32_t, iteration->value_count),
                          .is_address = ARENA_NEW(module->arena, bool, iteration->value_count)};
    array.is_address[iteration->parameters.items[FIRST_ACCUMULATOR + number]->id] = true;
    IR_FOR_ALL_INSTRUCTIONS (value, iteration)
        for (uint32_t i = 0; i < value->operand_count; i++)
            array.use_counts[value->operands[i]->id]++;
    if (!find_updates(&array))
        return false;
    for (uint32_t i = 0; i < array.updates.count; i++)
        make_atomic(&array, &array.updates.items[i], home);
    module->objects[number].home = home;
    return true;
}

void share_accumulators(struct module *module) {
    // Lanes that suspend cannot meet to clear a group's copy.
    uint64_t room = module->options->suspends ? 0 : module->options->scratch_bytes;
    // The kernel's traits have a bit for each.
    for (uint32_t i = 0; i < module->request->reduction_count && i < 32 && lanes_share_chunks(module); i++) {
        const struct reduced_object *object = &module->objects[i];
        if (!is_candidate(module->request->reductions[i], object))
            continue;
        uint64_t bytes = round_up(object->bytes, 64);
        enum object_home home =
            bytes <= room && bytes <= LARGEST_GROUP_ARRAY ? OBJECT_OF_GROUP : OBJECT_IN_PLACE;
        if (!share_array(module, i, home)) {
            add_report(module, module->root->location,
                       "each lane has its own copy of a reduced array, since the loop does more than update "
                       "its elements");
            continue;
        }
        room -= home == OBJECT_OF_GROUP ? bytes : 0;
        add_report(module, module->root->location,
                   home == OBJECT_OF_GROUP
                       ? "each work-group has one copy of a reduced array, in its scratch-pad"
                       : "a reduced array is updated in place, with atomic operations");
    }
}
