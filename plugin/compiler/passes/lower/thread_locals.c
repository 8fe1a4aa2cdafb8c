// Gives each lane its own copy of the thread-local variables that the request lists.
//
//   load @buffer   =>   load ofl_stack_base() + 64                   for LANE_MEMORY_STACK
//   load @query    =>   load @query + ofl_lane_index() * @stride     for LANE_MEMORY_LASTING
//
// Once the kernel has its own loops, a second step fills the copies on the stack as a lane starts, and stores
// what has changed in them as it ends.
#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/utilities/demote.h"

enum { STACK_BASE_ALIGNMENT = 64, LARGEST_RESERVATION = 1 << 28 };

static struct ir_value *relocation_leaf(struct ir_function *function, uint32_t relocation) {
    struct ir_value *leaf = ir_new_value(function, IR_RELOCATION, IR_PTR, 0, 0);
    leaf->index = relocation;
    leaf->name = "";
    return leaf;
}

static struct ir_value *own_copy(const struct module *module, const struct ir_builder *at, uint32_t number) {
    const struct lane_variable *variable = &module->request->lane_variables[number];
    struct ir_function *function = at->block->function;
    if (variable->storage == LANE_MEMORY_ERRNO)
        return ir_runtime(at, RUNTIME_ERRNO_ADDRESS, NULL);
    if (variable->storage == LANE_MEMORY_LASTING) {
        struct ir_value *stride =
            ir_reinterpret(at, relocation_leaf(function, variable->second_relocation), IR_I64);
        struct ir_value *distance = ir_binary(at, IR_MUL, ir_runtime(at, RUNTIME_LANE_INDEX, NULL), stride);
        return ir_binary(at, IR_OFFSET, relocation_leaf(function, variable->relocation), distance);
    }
    struct ir_value *address = ir_offset(at, ir_runtime(at, RUNTIME_STACK_BASE, NULL),
                                         (int64_t)module->lane_variable_offsets[number]);
    if (variable->alignment <= STACK_BASE_ALIGNMENT)
        return address;
    struct ir_value *negated =
        ir_binary(at, IR_SUB, ir_constant(function, IR_I64, 0), ir_reinterpret(at, address, IR_I64));
    return ir_binary(at, IR_OFFSET, address,
                     ir_binary_constant(at, IR_AND, negated, variable->alignment - 1));
}

static void reserve_room(struct module *module) {
    const struct compile_request *request = module->request;
    module->lane_variable_offsets = ARENA_NEW(module->arena, uint64_t, request->lane_variable_count);
    uint64_t bytes = module->kernel->traits.stack_bytes;
    uint64_t lasting = 0;
    for (uint32_t i = 0; i < request->lane_variable_count; i++) {
        const struct lane_variable *variable = &request->lane_variables[i];
        lasting += variable->storage == LANE_MEMORY_LASTING ? variable->size : 0;
        if (variable->storage != LANE_MEMORY_STACK)
            continue;
        bytes = round_up(bytes, alignment_at(variable->alignment, STACK_BASE_ALIGNMENT));
        module->lane_variable_offsets[i] = bytes;
        bytes += variable->size + (variable->alignment > STACK_BASE_ALIGNMENT ? variable->alignment : 0);
    }
    if (bytes + lasting > LARGEST_RESERVATION)
        add_problem(module, module->root->location, "its thread-local variables are too large for each lane");
    module->kernel->traits.stack_bytes = (uint32_t)round_up(bytes, STACK_BASE_ALIGNMENT);
    module->kernel->traits.lasting_bytes = (uint32_t)lasting;
}

// `numbers` gives each relocation's variable plus one. The addresses are made once, at the function's start.
static void redirect(const struct module *module, struct ir_function *function, const uint32_t *numbers) {
    struct ir_value **copies =
        ARENA_NEW(module->arena, struct ir_value *, module->request->lane_variable_count);
    struct ir_builder at = ir_at_start(function->first);
    uint32_t first_new = function->value_count;
    IR_FOR_ALL_INSTRUCTIONS (value, function) {
        for (uint32_t i = 0; i < value->operand_count && value->id < first_new; i++) {
            const struct ir_value *operand = value->operands[i];
            if (operand->opcode != IR_RELOCATION || !numbers[operand->index])
                continue;
            uint32_t number = numbers[operand->index] - 1;
            if (!copies[number])
                copies[number] = own_copy(module, &at, number);
            value->operands[i] = copies[number];
        }
    }
}

void give_lanes_thread_locals(struct module *module) {
    const struct compile_request *request = module->request;
    if (!request->lane_variable_count)
        return;
    reserve_room(module);
    uint32_t *numbers = ARENA_NEW(module->arena, uint32_t, request->relocation_count);
    for (uint32_t i = 0; i < request->lane_variable_count; i++)
        numbers[request->lane_variables[i].relocation] = i + 1;
    IR_FOR_FUNCTIONS (function, module)
        redirect(module, function, numbers);
}

// A loop over the grains of a variable, with a branch for those that the lane has changed.
struct change_loop {
    struct counted_loop loop;
    struct ir_builder changed;
    struct ir_value *distance;
    struct ir_value *now;
};

static struct change_loop begin_changes(const struct module *module, struct ir_builder *at, uint32_t number) {
    const struct lane_variable *variable = &module->request->lane_variables[number];
    struct ir_function *function = at->block->function;
    enum ir_type type = ir_integer_type(variable->grain);
    struct ir_value *own = own_copy(module, at, number);
    struct change_loop changes = {
        .loop = begin_counted_loop(at, ir_constant(function, IR_I64, variable->size / variable->grain))};
    changes.distance = ir_binary_constant(at, IR_MUL, changes.loop.counter, variable->grain);
    struct ir_value *first =
        ir_binary(at, IR_OFFSET, relocation_leaf(function, variable->relocation), changes.distance);
    changes.now = ir_load(at, type, ir_binary(at, IR_OFFSET, own, changes.distance), variable->grain);
    changes.changed =
        branch_off_if(at, ir_compare(at, IR_NE, changes.now, ir_load(at, type, first, variable->grain)));
    return changes;
}

static void end_changes(struct ir_builder *at, const struct change_loop *changes) {
    ir_jump(&changes->changed, at->block);
    end_counted_loop(at, changes->loop);
}

// `has_claim` is null unless the variable has one.
static void store_changes(const struct module *module, struct ir_builder *at, uint32_t number,
                          struct ir_value *has_claim) {
    const struct lane_variable *variable = &module->request->lane_variables[number];
    struct ir_value *copy = relocation_leaf(at->block->function, variable->second_relocation);
    if (has_claim)
        copy = ir_binary(at, IR_OFFSET, copy,
                         ir_binary_constant(at, IR_MUL, ir_unary(at, IR_ZEXT, IR_I64, has_claim),
                                            round_up(variable->size, LANE_COPY_ALIGNMENT)));
    struct change_loop changes = begin_changes(module, at, number);
    ir_store(&changes.changed, ir_binary(&changes.changed, IR_OFFSET, copy, changes.distance), changes.now,
             variable->grain);
    end_changes(at, &changes);
}

// For the first variable that has a claim, and all that share it.
static void store_tied(const struct module *module, struct ir_builder *at, uint32_t first) {
    const struct lane_variable *variables = module->request->lane_variables;
    uint32_t relocation = variables[first].claim_relocation;
    for (uint32_t i = 0; i < first; i++)
        if (variables[i].claim_relocation == relocation)
            return;
    struct ir_function *function = at->block->function;
    struct ir_value *has_changed = new_variable(function);
    write_variable(at, has_changed, ir_constant(function, IR_I1, false));
    for (uint32_t i = first; i < module->request->lane_variable_count; i++) {
        if (variables[i].claim_relocation != relocation)
            continue;
        struct change_loop changes = begin_changes(module, at, i);
        write_variable(&changes.changed, has_changed, ir_constant(function, IR_I1, true));
        end_changes(at, &changes);
    }
    struct ir_builder changed = branch_off_if(at, read_variable(at, has_changed, IR_I1));
    struct ir_value *claim = relocation_leaf(function, relocation);
    struct ir_value *earlier =
        ir_relaxed_update(&changed, IR_UPDATE_OR, claim, ir_constant(function, IR_I32, 1));
    struct ir_value *has_claim = ir_compare(&changed, IR_EQ, earlier, ir_constant(function, IR_I32, 0));
    for (uint32_t i = first; i < module->request->lane_variable_count; i++)
        if (variables[i].claim_relocation == relocation)
            store_changes(module, &changed, i, has_claim);
    ir_jump(&changed, at->block);
}

static bool ends_lane(const struct ir_value *terminator) {
    return terminator->opcode == IR_RETURN ||
           (terminator->opcode == IR_FAIL && terminator->index == KERNEL_FAULT_EXCEPTION);
}

void copy_thread_locals(struct module *module) {
    const struct compile_request *request = module->request;
    struct ir_function *kernel = module->root;
    struct ir_function *ending = NULL;
    struct ir_builder start = ir_at_start(kernel->first);
    struct ir_builder end;
    for (uint32_t i = 0; i < request->lane_variable_count; i++) {
        const struct lane_variable *variable = &request->lane_variables[i];
        if (variable->storage == LANE_MEMORY_LASTING)
            continue;
        if (!ending) {
            ending = new_function(module, "store_thread_locals", IR_VOID, kernel->location);
            end = ir_at_end(ending->first, kernel->location);
        }
        ir_copy(&start, own_copy(module, &start, i), relocation_leaf(kernel, variable->relocation),
                variable->size, alignment_at(variable->alignment, 16));
        if (variable->claim_relocation)
            store_tied(module, &end, i);
        else
            store_changes(module, &end, i, NULL);
    }
    if (!ending)
        return;
    ir_return(&end, NULL);
    promote_variables(ending);
    IR_FOR_BLOCKS (block, kernel) {
        struct ir_builder at = ir_before(block->last);
        if (ends_lane(block->last))
            ir_invoke(&at, ending, 0, NULL);
    }
}
