// Makes functions and leaves, then instructions; removing and replacing come last. copy.c has the copies.
#include "plugin/compiler/ir/builder.h"

#include "plugin/compiler/ir/typing.h"

#include <string.h>

struct ir_function *ir_new_function(struct arena *arena, const char *name, enum ir_type result) {
    struct ir_function *function = ARENA_NEW(arena, struct ir_function, 1);
    function->arena = arena;
    function->name = name;
    function->source_name = name;
    function->result = result;
    return function;
}

struct ir_block *ir_add_block(struct ir_function *function) {
    struct ir_block *block = ARENA_NEW(function->arena, struct ir_block, 1);
    block->id = function->block_count++;
    block->function = function;
    block->previous = function->last;
    *(function->last ? &function->last->next : &function->first) = block;
    function->last = block;
    return block;
}

uint32_t ir_add_symbol(struct ir_function *function, enum ir_symbol_kind kind, const char *name) {
    LIST_PUSH(function->arena, function->symbols, {.kind = kind, .name = name});
    return function->symbols.count - 1;
}

struct ir_value *ir_new_value(struct ir_function *function, enum ir_opcode opcode, enum ir_type type,
                              uint32_t operand_count, uint32_t block_count) {
    struct ir_value *value = ARENA_NEW(function->arena, struct ir_value, 1);
    value->opcode = opcode;
    value->type = type;
    value->id = function->value_count++;
    value->operand_count = operand_count;
    value->operands = ARENA_NEW(function->arena, struct ir_value *, operand_count);
    value->block_count = block_count;
    value->blocks = ARENA_NEW(function->arena, struct ir_block *, block_count);
    return value;
}

struct ir_value *ir_add_parameter(struct ir_function *function, enum ir_type type) {
    struct ir_value *parameter = ir_new_value(function, IR_PARAMETER, type, 0, 0);
    parameter->index = function->parameters.count;
    LIST_PUSH(function->arena, function->parameters, parameter);
    return parameter;
}

struct ir_value *ir_add_slot(struct ir_function *function, uint64_t size, uint32_t alignment) {
    struct ir_value *slot = ir_new_value(function, IR_SLOT, IR_PTR, 0, 0);
    slot->size = size;
    slot->alignment = alignment;
    LIST_PUSH(function->arena, function->slots, slot);
    return slot;
}

static uint64_t low_bits(uint64_t value, uint32_t count) {
    return count < 64 ? value & ((UINT64_C(1) << count) - 1) : value;
}

struct ir_value *ir_wide_constant(struct ir_function *function, enum ir_type type, uint64_t low,
                                  uint64_t high) {
    uint32_t bits = ir_type_bits(type);
    struct ir_value *constant = ir_new_value(function, IR_CONSTANT, type, 0, 0);
    constant->bits[0] = low_bits(low, bits);
    constant->bits[1] = bits > 64 ? low_bits(high, bits - 64) : 0;
    return constant;
}

struct ir_value *ir_constant(struct ir_function *function, enum ir_type type, uint64_t bits) {
    return ir_wide_constant(function, type, bits, 0);
}

struct ir_value *ir_undefined(struct ir_function *function, enum ir_type type) {
    return ir_new_value(function, IR_UNDEFINED, type, 0, 0);
}

struct ir_value *ir_symbol(struct ir_function *function, uint32_t index) {
    struct ir_value *symbol = ir_new_value(function, IR_SYMBOL, IR_PTR, 0, 0);
    symbol->index = index;
    return symbol;
}

struct ir_builder ir_before(struct ir_value *instruction) {
    return (struct ir_builder){instruction->block, instruction, instruction->location};
}

static struct ir_value *skip_phis(struct ir_value *value) {
    while (value && value->opcode == IR_PHI)
        value = value->next;
    return value;
}

struct ir_builder ir_after(struct ir_value *instruction) {
    return (struct ir_builder){instruction->block, skip_phis(instruction->next), instruction->location};
}

struct ir_builder ir_at_start(struct ir_block *block) {
    struct ir_value *first = skip_phis(block->first);
    return (struct ir_builder){block, first, first ? first->location : block->function->location};
}

struct ir_builder ir_at_end(struct ir_block *block, struct ir_location location) {
    return (struct ir_builder){block, NULL, location};
}

struct ir_value *ir_insert(const struct ir_builder *at, struct ir_value *value) {
    struct ir_block *block = at->block;
    if (!value->location.file)
        value->location = at->location;
    value->block = block;
    value->next = at->before;
    value->previous = at->before ? at->before->previous : block->last;
    *(value->previous ? &value->previous->next : &block->first) = value;
    *(value->next ? &value->next->previous : &block->last) = value;
    return value;
}

struct ir_value *ir_emit(const struct ir_builder *at, enum ir_opcode opcode, enum ir_type type,
                         uint32_t operand_count, struct ir_value *const *operands) {
    struct ir_value *value = ir_new_value(at->block->function, opcode, type, operand_count, 0);
    for (uint32_t i = 0; i < operand_count; i++)
        value->operands[i] = operands[i];
    return ir_insert(at, value);
}

struct ir_value *ir_unary(const struct ir_builder *at, enum ir_opcode opcode, enum ir_type type,
                          struct ir_value *operand) {
    return ir_emit(at, opcode, type, 1, &operand);
}

struct ir_value *ir_binary(const struct ir_builder *at, enum ir_opcode opcode, struct ir_value *left,
                           struct ir_value *right) {
    return ir_emit(at, opcode, left->type, 2, (struct ir_value *[]){left, right});
}

struct ir_value *ir_binary_constant(const struct ir_builder *at, enum ir_opcode opcode, struct ir_value *left,
                                    uint64_t right) {
    return ir_binary(at, opcode, left, ir_constant(at->block->function, left->type, right));
}

struct ir_value *ir_compare(const struct ir_builder *at, enum ir_predicate predicate, struct ir_value *left,
                            struct ir_value *right) {
    struct ir_value *compare = ir_emit(at, IR_COMPARE, IR_I1, 2, (struct ir_value *[]){left, right});
    compare->index = predicate;
    return compare;
}

struct ir_value *ir_select(const struct ir_builder *at, struct ir_value *condition, struct ir_value *if_true,
                           struct ir_value *if_false) {
    return ir_emit(at, IR_SELECT, if_true->type, 3, (struct ir_value *[]){condition, if_true, if_false});
}

struct ir_value *ir_offset(const struct ir_builder *at, struct ir_value *pointer, int64_t bytes) {
    if (!bytes)
        return pointer;
    return ir_binary(at, IR_OFFSET, pointer, ir_constant(at->block->function, IR_I64, (uint64_t)bytes));
}

static enum ir_type integer_of_same_bits(enum ir_type type) {
    if (ir_is_integer(type))
        return type;
    return type == IR_F80 ? IR_I128 : ir_integer_type(ir_type_size(type));
}

struct ir_value *ir_reinterpret(const struct ir_builder *at, struct ir_value *value, enum ir_type type) {
    if (value->type == type)
        return value;
    enum ir_type from = integer_of_same_bits(value->type);
    enum ir_type to = integer_of_same_bits(type);
    if (value->type != from)
        value = ir_unary(at, IR_BITCAST, from, value);
    if (from != to)
        value = ir_unary(at, to < from ? IR_TRUNC : IR_ZEXT, to, value);
    return to == type ? value : ir_unary(at, IR_BITCAST, type, value);
}

struct ir_value *ir_intrinsic(const struct ir_builder *at, const char *name, enum ir_type type,
                              uint32_t operand_count, struct ir_value *const *operands) {
    struct ir_value *value = ir_emit(at, IR_INTRINSIC, type, operand_count, operands);
    value->name = name;
    return value;
}

struct ir_value *ir_runtime(const struct ir_builder *at, enum runtime_operation operation,
                            struct ir_value *const *operands) {
    const char *shape = runtime_rows[operation].shape;
    enum ir_type type = ir_type_of_letter(shape[0]);
    if (type == IR_TYPE_COUNT)
        type = operands[0]->type;
    struct ir_value *value = ir_emit(at, IR_RUNTIME, type, (uint32_t)strlen(shape) - 1, operands);
    value->index = operation;
    return value;
}

struct ir_value *ir_load(const struct ir_builder *at, enum ir_type type, struct ir_value *address,
                         uint32_t alignment) {
    struct ir_value *load = ir_unary(at, IR_LOAD, type, address);
    load->alignment = alignment;
    return load;
}

struct ir_value *ir_store(const struct ir_builder *at, struct ir_value *address, struct ir_value *value,
                          uint32_t alignment) {
    struct ir_value *store = ir_emit(at, IR_STORE, IR_VOID, 2, (struct ir_value *[]){address, value});
    store->alignment = alignment;
    return store;
}

struct ir_value *ir_relaxed_update(const struct ir_builder *at, enum ir_update update,
                                   struct ir_value *address, struct ir_value *operand) {
    struct ir_value *atomic =
        ir_emit(at, IR_ATOMIC_UPDATE, operand->type, 2, (struct ir_value *[]){address, operand});
    atomic->index = update;
    atomic->flags = IR_ATOMIC | IR_RELAXED;
    atomic->alignment = ir_type_size(operand->type);
    return atomic;
}

struct ir_value *ir_copy(const struct ir_builder *at, struct ir_value *to, struct ir_value *from,
                         uint64_t bytes, uint32_t alignment) {
    struct ir_value *size = ir_constant(at->block->function, IR_I64, bytes);
    struct ir_value *copy = ir_emit(at, IR_COPY, IR_VOID, 3, (struct ir_value *[]){to, from, size});
    copy->alignment = alignment;
    return copy;
}

struct ir_value *ir_invoke(const struct ir_builder *at, struct ir_function *callee, uint32_t argument_count,
                           struct ir_value *const *arguments) {
    struct ir_value *call = ir_emit(at, IR_INVOKE, callee->result, argument_count, arguments);
    call->callee = callee;
    return call;
}

struct ir_value *ir_phi(struct ir_block *block, enum ir_type type) {
    struct ir_builder at = {block, block->first,
                            block->first ? block->first->location : block->function->location};
    return ir_emit(&at, IR_PHI, type, 0, NULL);
}

void ir_add_operand(struct ir_value *instruction, struct ir_value *operand) {
    struct arena *arena = instruction->block->function->arena;
    uint32_t count = instruction->operand_count;
    if (instruction->opcode == IR_PHI) {
        uint32_t capacity = instruction->operand_capacity;
        instruction->blocks =
            arena_make_room(arena, instruction->blocks, count, &capacity, sizeof(struct ir_block *));
    }
    instruction->operands = arena_make_room(arena, instruction->operands, count,
                                            &instruction->operand_capacity, sizeof(struct ir_value *));
    instruction->operands[instruction->operand_count++] = operand;
}

void ir_add_incoming(struct ir_value *phi, struct ir_block *predecessor, struct ir_value *value) {
    ir_add_operand(phi, value);
    phi->blocks[phi->block_count++] = predecessor;
}

struct ir_value *ir_incoming(const struct ir_value *phi, const struct ir_block *predecessor) {
    for (uint32_t i = 0; i < phi->block_count; i++)
        if (phi->blocks[i] == predecessor)
            return phi->operands[i];
    return NULL;
}

static struct ir_value *terminate(const struct ir_builder *at, enum ir_opcode opcode,
                                  struct ir_value *operand, uint32_t block_count, struct ir_block *first) {
    struct ir_value *end = ir_new_value(at->block->function, opcode, IR_VOID, operand != NULL, block_count);
    if (operand)
        end->operands[0] = operand;
    if (block_count)
        end->blocks[0] = first;
    return ir_insert(at, end);
}

struct ir_value *ir_jump(const struct ir_builder *at, struct ir_block *target) {
    return terminate(at, IR_JUMP, NULL, 1, target);
}

struct ir_value *ir_branch(const struct ir_builder *at, struct ir_value *condition, struct ir_block *if_true,
                           struct ir_block *if_false) {
    struct ir_value *branch = terminate(at, IR_BRANCH, condition, 2, if_true);
    branch->blocks[1] = if_false;
    return branch;
}

struct ir_value *ir_switch(const struct ir_builder *at, struct ir_value *value, struct ir_block *otherwise,
                           uint32_t case_count) {
    struct ir_value *choice = terminate(at, IR_SWITCH, value, case_count + 1, otherwise);
    choice->cases = ARENA_NEW(at->block->function->arena, struct ir_case, case_count);
    return choice;
}

struct ir_value *ir_catch(const struct ir_builder *at, struct ir_block *returned, struct ir_block *unwound) {
    struct ir_value *end = terminate(at, IR_CATCH, NULL, 2, returned);
    end->blocks[1] = unwound;
    return end;
}

struct ir_value *ir_return(const struct ir_builder *at, struct ir_value *value) {
    return terminate(at, IR_RETURN, value, 0, NULL);
}

void ir_remove(struct ir_value *instruction) {
    struct ir_block *block = instruction->block;
    *(instruction->previous ? &instruction->previous->next : &block->first) = instruction->next;
    *(instruction->next ? &instruction->next->previous : &block->last) = instruction->previous;
    instruction->block = NULL;
    instruction->previous = NULL;
    instruction->next = NULL;
}

void ir_replace(struct ir_value *old, struct ir_value *with) {
    if (old->block)
        ir_remove(old);
    old->replacement = with;
}

struct ir_value *ir_resolve(struct ir_value *value) {
    struct ir_value *last = value;
    while (last->replacement)
        last = last->replacement;
    if (value != last)
        value->replacement = last;
    return last;
}

void ir_apply_replacements(struct ir_function *function) {
    IR_FOR_ALL_INSTRUCTIONS (value, function)
        for (uint32_t i = 0; i < value->operand_count; i++)
            value->operands[i] = ir_resolve(value->operands[i]);
}
