// Makes a call fit the function that it reaches.
//
// C lets the two disagree: the callee may be variadic, have no prototype, or be called through a cast. Such a
// call goes through an adapter, which converts the arguments and the result, and packs unnamed arguments into
// an area that is laid out like the overflow area of a va_list.
#include "plugin/compiler/ir/signature.h"
#include "plugin/compiler/passes/link/link.h"

#include <string.h>

static struct ir_value *slot_for(struct ir_function *function, const struct ir_item *one,
                                 const struct ir_item *other) {
    return ir_add_slot(function, round_up(one->size > other->size ? one->size : other->size, 16), 16);
}

static struct ir_value *convert_scalar(const struct ir_builder *at, struct ir_value *value, bool is_signed,
                                       enum ir_type type) {
    if (value->type != type && ir_is_float(value->type) && ir_is_float(type))
        return ir_unary(at, IR_FCONVERT, type, value);
    if (is_signed && ir_is_integer(type) && value->type < type)
        return ir_unary(at, IR_SEXT, type, value);
    return ir_reinterpret(at, value, type);
}

// Gives the operand for `to` that has the same bytes as the operand for `from`.
static struct ir_value *convert(const struct ir_builder *at, struct ir_value *value,
                                const struct ir_item *from, const struct ir_item *to) {
    if (!from->is_aggregate && !to->is_aggregate)
        return convert_scalar(at, value, from->is_signed, to->type);
    if (from->is_aggregate && to->is_aggregate && from->size >= to->size)
        return value;
    struct ir_value *slot = slot_for(at->block->function, from, to);
    if (from->is_aggregate)
        ir_copy(at, slot, value, from->size, from->alignment);
    else
        ir_store(at, slot, value, 16);
    return to->is_aggregate ? slot : ir_load(at, to->type, slot, 16);
}

static struct ir_value *missing(struct ir_function *function, const struct ir_item *item) {
    return item->is_aggregate ? slot_for(function, item, item) : ir_constant(function, item->type, 0);
}

static struct ir_value *pack_unnamed(const struct ir_builder *at, const struct ir_item *items,
                                     struct ir_value *const *values, uint32_t count) {
    struct ir_value *area = ir_add_slot(at->block->function, 0, 16);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t alignment = items[i].alignment > 8 ? items[i].alignment : 8;
        if (!items[i].size)
            continue;
        if (alignment > area->alignment)
            area->alignment = alignment;
        area->size = round_up(area->size, alignment);
        struct ir_value *address = ir_offset(at, area, (int64_t)area->size);
        if (items[i].is_aggregate)
            ir_copy(at, address, values[i], items[i].size, items[i].alignment);
        else
            ir_store(at, address, values[i], alignment);
        area->size += round_up(items[i].size, 8);
    }
    return area;
}

static ir_value_list adapt_arguments(const struct ir_builder *at, const struct ir_signature *given,
                                     const struct ir_signature *wanted) {
    struct ir_function *adapter = at->block->function;
    struct ir_value *const *values = adapter->parameters.items + 1 + given->result.is_aggregate;
    uint32_t count = given->arguments.count;
    struct ir_value *chain = count && given->arguments.items[count - 1].is_chain ? values[--count] : NULL;

    ir_value_list arguments = {0};
    if (wanted->result.is_aggregate) {
        bool fits = given->result.is_aggregate && given->result.size >= wanted->result.size;
        LIST_PUSH(adapter->arena, arguments, fits ? values[-1] : missing(adapter, &wanted->result));
    }
    uint32_t used = 0;
    for (uint32_t i = 0; i < wanted->arguments.count; i++) {
        const struct ir_item *item = &wanted->arguments.items[i];
        struct ir_value *value = item->is_chain ? chain : NULL;
        if (!item->is_chain && used < count) {
            value = convert(at, values[used], &given->arguments.items[used], item);
            used++;
        }
        LIST_PUSH(adapter->arena, arguments, value ? value : missing(adapter, item));
    }
    if (wanted->is_variadic)
        LIST_PUSH(adapter->arena, arguments,
                  pack_unnamed(at, used < count ? given->arguments.items + used : NULL, values + used,
                               count - used));
    return arguments;
}

static void adapt_result(const struct ir_builder *at, struct ir_value *call, const struct ir_item *given,
                         const struct ir_item *expected) {
    struct ir_function *adapter = at->block->function;
    struct ir_value *result = given->is_aggregate ? call->operands[0] : call;
    if (given->type == IR_VOID || expected->type == IR_VOID) {
        ir_return(at, adapter->result == IR_VOID ? NULL : ir_constant(adapter, adapter->result, 0));
        return;
    }
    result = convert(at, result, given, expected);
    if (expected->is_aggregate && result != adapter->parameters.items[1])
        ir_copy(at, adapter->parameters.items[1], result, expected->size, 1);
    ir_return(at, expected->is_aggregate ? NULL : result);
}

static bool counts_agree(const struct ir_signature *signature, uint32_t operand_count) {
    return signature->result.is_aggregate + signature->arguments.count == operand_count;
}

void call_device_code(struct module *module, struct ir_value *call, struct ir_function *callee) {
    if (!strcmp(call->signature, callee->signature) && !strchr(callee->signature, '.')) {
        retarget_call(call, callee, 1);
        return;
    }
    struct ir_signature given;
    struct ir_signature wanted;
    if (!ir_parse_signature(module->arena, call->signature, &given) ||
        !ir_parse_signature(module->arena, callee->signature, &wanted) ||
        !counts_agree(&given, call->operand_count - 1) ||
        !counts_agree(&wanted, callee->parameters.count - wanted.is_variadic)) {
        add_problem(module, call->location, "embedded device code is damaged: a signature is malformed");
        return;
    }
    struct ir_function *adapter = new_stand_in(module, call, "adapter");
    adapter->flags |= IR_FUNCTION_GLUE;
    struct ir_builder at = ir_at_end(adapter->first, call->location);
    ir_value_list arguments = adapt_arguments(&at, &given, &wanted);
    adapt_result(&at, ir_invoke(&at, callee, arguments.count, arguments.items), &wanted.result,
                 &given.result);
    retarget_call(call, adapter, 0);
}
