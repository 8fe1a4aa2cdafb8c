// Removes recursion, which OpenCL forbids, one cycle of the call graph at a time.
//
// The members of a cycle are merged into one function, and each becomes a stub that calls it. Inside it:
//
//   %r = invoke member(%a, %top)   =>   push the values that are still needed, and the number of this call
//                                       argument = %a; jump member
//                            resumed:   pop the values; %r = result
//   return %v                      =>   result = %v; switch on the number at the top: 0 -> return, 1 ->
//   resumed, ...
//
// Needs frames laid out. The arguments, the result and the saved values are variables until the end promotes
// them.
#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/utilities/call_graph.h"
#include "plugin/compiler/utilities/demote.h"

enum { CELL_BYTES = 8, FRAME_ALIGNMENT = 16 };

struct member {
    struct ir_function *function;
    struct ir_block *entry;
    uint32_t *shared; // for each parameter, the position of the merged function's
};

struct recursive_call {
    struct ir_value *call;
    struct ir_block *resumed;
    ir_value_list saved; // the values that live across it
};

struct cycle {
    struct arena *arena;
    struct member *members;
    uint32_t member_count;
    uint32_t first_id;
    struct ir_function *merged;
    ir_value_list arguments; // a variable for each of its parameters
    struct ir_value *result;
    struct ir_value *top; // the stack pointer of the member that is returning
    ir_value_list returns;
    LIST(struct recursive_call) calls;
    struct ir_value **homes; // by id, the variable of a saved value
};

// One type that can carry every member's result.
static enum ir_type common_result(const struct cycle *cycle) {
    enum ir_type common = IR_VOID;
    for (uint32_t i = 0; i < cycle->member_count; i++) {
        enum ir_type type = cycle->members[i].function->result;
        if (common && type && type != common)
            common = ir_type_size(type) > 8 || ir_type_size(common) > 8 ? IR_I128 : IR_I64;
        else if (type)
            common = type;
    }
    return common;
}

// Members share the merged function's parameters by type. The first two are the member's number and the
// stack.
static void share_parameters(struct cycle *cycle, struct member *member) {
    const ir_value_list *own = &member->function->parameters;
    const ir_value_list *merged = &cycle->merged->parameters;
    uint32_t last_taken[IR_TYPE_COUNT] = {0};
    member->shared = ARENA_NEW(cycle->arena, uint32_t, own->count);
    member->shared[own->count - 1] = 1;
    for (uint32_t i = 0; i + 1 < own->count; i++) {
        enum ir_type type = own->items[i]->type;
        uint32_t position = last_taken[type] ? last_taken[type] + 1 : 2;
        while (position < merged->count && merged->items[position]->type != type)
            position++;
        if (position == merged->count)
            ir_add_parameter(cycle->merged, type);
        member->shared[i] = position;
        last_taken[type] = position;
    }
}

static void store_call_number(const struct ir_builder *at, struct ir_value *top, uint32_t number) {
    ir_store(at, ir_offset(at, top, -CELL_BYTES), ir_constant(at->block->function, IR_I32, number),
             CELL_BYTES);
}

static void copy_member(struct cycle *cycle, struct member *member) {
    const struct ir_function *function = member->function;
    struct ir_builder at = ir_at_end(member->entry, function->location);
    struct ir_value **arguments = ARENA_NEW(cycle->arena, struct ir_value *, function->parameters.count);
    for (uint32_t i = 0; i < function->parameters.count; i++)
        arguments[i] = read_variable(&at, cycle->arguments.items[member->shared[i]],
                                     function->parameters.items[i]->type);
    struct ir_block *body = ir_copy_body(cycle->merged, function, arguments);
    ir_jump(&at, body);
    for (struct ir_block *block = body; block; block = block->next) {
        if (block->last->opcode != IR_RETURN)
            continue;
        at = ir_before(block->last);
        if (function->result != IR_VOID)
            write_variable(&at, cycle->result,
                           ir_reinterpret(&at, block->last->operands[0], cycle->merged->result));
        write_variable(&at, cycle->top, arguments[function->parameters.count - 1]);
        block->last->operand_count = 0;
        LIST_PUSH(cycle->arena, cycle->returns, block->last);
    }
}

static void merge_members(struct cycle *cycle) {
    struct ir_function *merged = cycle->merged;
    struct ir_value *number = ir_add_parameter(merged, IR_I32);
    struct ir_value *stack = ir_add_parameter(merged, IR_PTR);
    for (uint32_t i = 0; i < cycle->member_count; i++) {
        share_parameters(cycle, &cycle->members[i]);
        cycle->members[i].entry = ir_add_block(merged);
    }
    cycle->result = new_variable(merged);
    cycle->top = new_variable(merged);

    struct ir_builder at = ir_at_end(merged->first, merged->location);
    check_stack_room(&at, stack, ir_constant(merged, IR_I64, FRAME_ALIGNMENT));
    struct ir_value *top = ir_offset(&at, stack, FRAME_ALIGNMENT);
    store_call_number(&at, top, 0);
    for (uint32_t i = 0; i < merged->parameters.count; i++) {
        struct ir_value *parameter = merged->parameters.items[i];
        LIST_PUSH(cycle->arena, cycle->arguments, new_variable(merged));
        write_variable(&at, cycle->arguments.items[i], parameter == stack ? top : parameter);
    }
    struct ir_value *choice = ir_switch(&at, number, cycle->members[0].entry, cycle->member_count - 1);
    for (uint32_t i = 1; i < cycle->member_count; i++) {
        choice->cases[i - 1] = (struct ir_case){i, i};
        choice->blocks[i] = cycle->members[i].entry;
    }
    for (uint32_t i = 0; i < cycle->member_count; i++)
        copy_member(cycle, &cycle->members[i]);
}

// Ends a block at each call to a member, so that what lives across it is what is live into the next block.
static void find_calls(struct cycle *cycle) {
    ir_value_list calls = ir_collect(cycle->merged, IR_INVOKE);
    for (uint32_t i = 0; i < calls.count; i++) {
        struct ir_value *call = calls.items[i];
        if (call->callee->id - cycle->first_id >= cycle->member_count)
            continue;
        struct ir_block *resumed = ir_split_block(call->next);
        struct ir_builder at = ir_after(call);
        ir_jump(&at, resumed);
        LIST_PUSH(cycle->arena, cycle->calls, {.call = call, .resumed = resumed});
    }
    ir_analyse_flow(cycle->merged);
}

static void find_saved_values(struct cycle *cycle) {
    struct ir_function *merged = cycle->merged;
    ir_block_list *users = ARENA_NEW(cycle->arena, ir_block_list, merged->value_count);
    IR_FOR_ALL_INSTRUCTIONS (value, merged) {
        for (uint32_t i = 0; i < value->operand_count; i++) {
            struct ir_block *block = value->opcode == IR_PHI ? value->blocks[i] : value->block;
            if (value->operands[i]->block && value->operands[i]->block != block)
                LIST_PUSH(cycle->arena, users[value->operands[i]->id], block);
        }
    }
    struct recursive_call **resumes = ARENA_NEW(cycle->arena, struct recursive_call *, merged->block_count);
    for (uint32_t i = 0; i < cycle->calls.count; i++)
        resumes[cycle->calls.items[i].resumed->id] = &cycle->calls.items[i];

    struct ir_value **last_live_in = ARENA_NEW(cycle->arena, struct ir_value *, merged->block_count);
    IR_FOR_ALL_INSTRUCTIONS (value, merged) {
        for (ir_block_list *pending = &users[value->id]; pending->count;) {
            const struct ir_block *block = pending->items[--pending->count];
            if (block == value->block || last_live_in[block->id] == value)
                continue;
            last_live_in[block->id] = value;
            if (resumes[block->id] && resumes[block->id]->call != value)
                LIST_PUSH(cycle->arena, resumes[block->id]->saved, value);
            for (uint32_t i = 0; i < block->predecessors.count; i++)
                LIST_PUSH(cycle->arena, *pending, block->predecessors.items[i]);
        }
    }
}

static bool is_saved(const void *context, const struct ir_value *value, const struct ir_block *user) {
    (void)user;
    return ((const bool *)context)[value->id];
}

// A saved value gets a second definition where its call resumes, so it moves to a variable.
static void demote_saved_values(struct cycle *cycle) {
    bool *saved = ARENA_NEW(cycle->arena, bool, cycle->merged->value_count);
    cycle->homes = ARENA_NEW(cycle->arena, struct ir_value *, cycle->merged->value_count);
    for (uint32_t i = 0; i < cycle->calls.count; i++)
        for (uint32_t k = 0; k < cycle->calls.items[i].saved.count; k++)
            saved[cycle->calls.items[i].saved.items[k]->id] = true;
    demoted_list demoted = demote_uses(cycle->merged, is_saved, saved);
    for (uint32_t i = 0; i < demoted.count; i++)
        cycle->homes[demoted.items[i].value->id] = demoted.items[i].variable;
}

static uint64_t cell_size(const struct ir_value *value) {
    return round_up(ir_type_size(value->type), CELL_BYTES);
}

// Moves the saved values between their variables and the stack.
static void transfer(const struct cycle *cycle, const struct ir_builder *at, const ir_value_list *saved,
                     struct ir_value *frame, bool is_push) {
    uint64_t offset = 0;
    for (uint32_t i = 0; i < saved->count; i++) {
        enum ir_type type = saved->items[i]->type;
        enum ir_type stored_type = type == IR_I1 ? IR_I8 : type;
        struct ir_value *home = cycle->homes[saved->items[i]->id];
        struct ir_value *cell = ir_offset(at, frame, (int64_t)offset);
        if (is_push)
            ir_store(at, cell, ir_reinterpret(at, read_variable(at, home, type), stored_type), CELL_BYTES);
        else
            write_variable(at, home, ir_reinterpret(at, ir_load(at, stored_type, cell, CELL_BYTES), type));
        offset += cell_size(saved->items[i]);
    }
}

static void replace_call(struct cycle *cycle, const struct recursive_call *site, uint32_t number) {
    struct ir_value *call = site->call;
    const struct member *callee = &cycle->members[call->callee->id - cycle->first_id];
    uint64_t size = CELL_BYTES;
    for (uint32_t i = 0; i < site->saved.count; i++)
        size += cell_size(site->saved.items[i]);
    size = round_up(size, FRAME_ALIGNMENT);

    struct ir_builder at = ir_before(site->resumed->first);
    transfer(cycle, &at, &site->saved, ir_offset(&at, read_variable(&at, cycle->top, IR_PTR), -(int64_t)size),
             false);
    struct ir_value *result = NULL;
    if (call->type != IR_VOID)
        result = ir_reinterpret(&at, read_variable(&at, cycle->result, cycle->merged->result), call->type);
    if (cycle->homes[call->id]) {
        struct ir_value *store = call->next;
        ir_remove(store);
        ir_insert(&at, store);
    }

    at = ir_before(call);
    struct ir_value *frame = call->operands[call->operand_count - 1];
    check_stack_room(&at, frame, ir_constant(cycle->merged, IR_I64, size));
    transfer(cycle, &at, &site->saved, frame, true);
    struct ir_value *top = ir_offset(&at, frame, (int64_t)size);
    store_call_number(&at, top, number);
    call->operands[call->operand_count - 1] = top;
    for (uint32_t i = 0; i < call->operand_count; i++)
        write_variable(&at, cycle->arguments.items[callee->shared[i]], call->operands[i]);
    call->block->last->blocks[0] = callee->entry;
    ir_replace(call, result);
}

static void replace_returns(struct cycle *cycle) {
    struct ir_function *merged = cycle->merged;
    struct ir_builder dispatch = ir_at_end(ir_add_block(merged), merged->location);
    struct ir_builder leave = ir_at_end(ir_add_block(merged), merged->location);
    ir_return(&leave,
              merged->result == IR_VOID ? NULL : read_variable(&leave, cycle->result, merged->result));
    struct ir_value *cell = ir_offset(&dispatch, read_variable(&dispatch, cycle->top, IR_PTR), -CELL_BYTES);
    struct ir_value *choice =
        ir_switch(&dispatch, ir_load(&dispatch, IR_I32, cell, CELL_BYTES), leave.block, cycle->calls.count);
    for (uint32_t number = 1; number <= cycle->calls.count; number++) {
        choice->cases[number - 1] = (struct ir_case){number, number};
        choice->blocks[number] = cycle->calls.items[number - 1].resumed;
    }
    for (uint32_t i = 0; i < cycle->returns.count; i++) {
        struct ir_builder at = ir_before(cycle->returns.items[i]);
        ir_jump(&at, dispatch.block);
        ir_remove(cycle->returns.items[i]);
    }
}

static void make_stub(const struct cycle *cycle, uint32_t number) {
    const struct member *member = &cycle->members[number];
    struct ir_function *stub = member->function;
    const ir_value_list *parameters = &cycle->merged->parameters;
    struct ir_value **arguments = ARENA_NEW(cycle->arena, struct ir_value *, parameters->count);
    for (uint32_t i = 0; i < parameters->count; i++)
        arguments[i] = ir_constant(stub, parameters->items[i]->type, i == 0 ? number : 0);
    for (uint32_t i = 0; i < stub->parameters.count; i++)
        arguments[member->shared[i]] = stub->parameters.items[i];
    stub->first = NULL;
    stub->last = NULL;
    struct ir_builder at = ir_at_end(ir_add_block(stub), stub->location);
    struct ir_value *result = ir_invoke(&at, cycle->merged, parameters->count, arguments);
    ir_return(&at, stub->result == IR_VOID ? NULL : ir_reinterpret(&at, result, stub->result));
}

static void remove_cycle(struct module *module, uint32_t first_id, uint32_t count) {
    struct cycle cycle = {.arena = module->arena, .member_count = count, .first_id = first_id};
    cycle.members = ARENA_NEW(module->arena, struct member, count);
    for (uint32_t i = 0; i < count; i++)
        cycle.members[i].function = function_at(module, first_id + i);
    const struct ir_function *head = function_at(module, first_id + count - 1);
    const char *name = arena_format(module->arena, "%s cycle", head->source_name);
    cycle.merged = new_function(module, name, common_result(&cycle), head->location);

    merge_members(&cycle);
    find_calls(&cycle);
    find_saved_values(&cycle);
    demote_saved_values(&cycle);
    for (uint32_t i = 0; i < cycle.calls.count; i++)
        replace_call(&cycle, &cycle.calls.items[i], i + 1);
    replace_returns(&cycle);
    promote_variables(cycle.merged);
    simplify(cycle.merged);
    for (uint32_t i = 0; i < count; i++)
        make_stub(&cycle, i);
}

void remove_recursion(struct module *module) {
    const struct call_graph_node *nodes = order_functions(module);
    uint32_t count = module->functions.count;
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && nodes[end].cycle == nodes[first].cycle)
            end++;
        if (nodes[first].is_recursive)
            remove_cycle(module, first, end - first);
    }
    order_functions(module);
}
