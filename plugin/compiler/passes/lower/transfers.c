// Gives the transfers and accessors of <ofl/accessors.h> their meaning on the device.
//
//   invoke ofl_dma_get(%to, %from, %bytes, %tag)   =>   fail if %tag >= 32
//                                                       copy %to, %from, %bytes
//
// That is where the device shares the host's memory. Elsewhere the calls stay, and get the queue that
// accessors/device/dma.c works on. Under OFL_CHECK=dma every access is first tested against that queue:
//
//   store %p, %v   =>   fail if invoke clashes(%p, 4, is a write)
//                       store %p, %v
//
// Needs the root to be `iteration`, and must come before inlining, while the calls can still be told by name.
#include "plugin/compiler/passes/lower/transfers.h"

#include "plugin/compiler/analysis/escape.h"
#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/utilities/replace_call.h"

#include <string.h>

enum { PLAIN_CAPACITY = 8, CHECKED_CAPACITY = 128 };

enum transfer_call { NO_TRANSFER, TRANSFER_GET, TRANSFER_PUT, TRANSFER_WAIT };

static enum transfer_call kind_of(const struct ir_function *function) {
    if (strcmp(function->name, "ofl_dma_get") == 0)
        return TRANSFER_GET;
    if (strcmp(function->name, "ofl_dma_put") == 0)
        return TRANSFER_PUT;
    return strcmp(function->name, "ofl_dma_wait") == 0 ? TRANSFER_WAIT : NO_TRANSFER;
}

static struct ir_value *queue_address(const struct ir_builder *at) {
    return ir_runtime(at, RUNTIME_STACK_BASE, NULL);
}

// The store is volatile to keep iterations that share a queue from being widened into one lane.
static void set_queue_field(const struct ir_builder *at, size_t offset, uint32_t value) {
    struct ir_value *field = ir_offset(at, queue_address(at), (int64_t)offset);
    ir_store(at, field, ir_constant(at->block->function, IR_I32, value), 4)->flags = IR_VOLATILE;
}

static void reserve_queue(struct module *module) {
    uint32_t capacity = module->options->check_dma ? CHECKED_CAPACITY : PLAIN_CAPACITY;
    module->kernel->traits.stack_bytes =
        (uint32_t)round_up(sizeof(struct transfer_queue) + capacity * sizeof(struct transfer), 64);
    struct ir_builder at = ir_at_start(module->root->first);
    set_queue_field(&at, offsetof(struct transfer_queue, count), 0);
    set_queue_field(&at, offsetof(struct transfer_queue, capacity), capacity);
    set_queue_field(&at, offsetof(struct transfer_queue, keeps_copied), module->options->check_dma);
}

// Whether the range that starts at the function's first parameter overlaps one end of a transfer.
static struct ir_value *overlaps(const struct ir_builder *at, struct ir_value *transfer, size_t end_offset) {
    struct ir_value *const *parameters = at->block->function->parameters.items;
    struct ir_value *start = ir_load(at, IR_PTR, ir_offset(at, transfer, (int64_t)end_offset), 8);
    struct ir_value *bytes =
        ir_load(at, IR_I64, ir_offset(at, transfer, offsetof(struct transfer, bytes)), 8);
    struct ir_value *limit = ir_binary(at, IR_OFFSET, parameters[0], parameters[1]);
    return ir_binary(at, IR_AND,
                     ir_compare(at, IR_ULT, parameters[0], ir_binary(at, IR_OFFSET, start, bytes)),
                     ir_compare(at, IR_ULT, start, limit));
}

// int clashes(address, bytes, is_write)
static struct ir_function *build_clash_test(struct module *module) {
    struct ir_function *test = new_function(module, "clashes_with_transfer", IR_I32, module->root->location);
    test->flags |= IR_FUNCTION_NO_INLINE;
    struct ir_builder at = ir_at_end(test->first, test->location);
    ir_add_parameter(test, IR_PTR);
    struct ir_value *bytes = ir_add_parameter(test, IR_I64);
    struct ir_value *is_write = ir_unary(&at, IR_TRUNC, IR_I1, ir_add_parameter(test, IR_I32));
    struct ir_value *queue = queue_address(&at);
    struct ir_value *count =
        ir_load(&at, IR_I32, ir_offset(&at, queue, offsetof(struct transfer_queue, count)), 4);

    struct counted_loop loop = begin_counted_loop(&at, ir_unary(&at, IR_ZEXT, IR_I64, count));
    struct ir_value *transfer =
        ir_binary(&at, IR_OFFSET, ir_offset(&at, queue, offsetof(struct transfer_queue, pending)),
                  ir_binary_constant(&at, IR_MUL, loop.counter, sizeof(struct transfer)));
    struct ir_value *changes_source =
        ir_binary(&at, IR_AND, is_write, overlaps(&at, transfer, offsetof(struct transfer, from)));
    struct ir_value *clashes =
        ir_binary(&at, IR_OR, changes_source, overlaps(&at, transfer, offsetof(struct transfer, to)));
    struct ir_builder found = ir_at_end(ir_add_block(test), test->location);
    struct ir_block *next = ir_add_block(test);
    ir_branch(&at, clashes, found.block, next);
    at.block = next;
    end_counted_loop(&at, loop);

    ir_return(&at, ir_constant(test, IR_I32, 0));
    struct ir_value *is_any = ir_compare(&found, IR_NE, bytes, ir_constant(test, IR_I64, 0));
    ir_return(&found, ir_unary(&found, IR_ZEXT, IR_I32, is_any));
    return test;
}

// The memory that an instruction touches. `written` and `read` may each be null.
struct footprint {
    struct ir_value *written;
    struct ir_value *read;
    struct ir_value *bytes;
};

static struct footprint footprint_of(struct ir_value *value) {
    struct ir_function *function = value->block->function;
    struct ir_value **operands = value->operands;
    enum transfer_call kind = value->opcode == IR_INVOKE ? kind_of(value->callee) : NO_TRANSFER;
    if (kind == TRANSFER_GET || value->opcode == IR_COPY)
        return (struct footprint){operands[0], operands[1], operands[2]};
    if (kind == TRANSFER_PUT)
        return (struct footprint){operands[1], operands[0], operands[2]};
    switch (value->opcode) {
    case IR_LOAD:
        return (struct footprint){NULL, operands[0],
                                  ir_constant(function, IR_I64, ir_type_size(value->type))};
    case IR_STORE:
    case IR_ATOMIC_UPDATE:
    case IR_COMPARE_EXCHANGE:
        return (struct footprint){operands[0], NULL,
                                  ir_constant(function, IR_I64, ir_type_size(operands[1]->type))};
    case IR_FILL:
        return (struct footprint){operands[0], NULL, operands[2]};
    default:
        return (struct footprint){NULL, NULL, NULL};
    }
}

static void check_range(struct ir_value *access, struct ir_function *test, struct ir_value *address,
                        struct ir_value *bytes, bool is_write) {
    struct ir_function *function = access->block->function;
    struct ir_builder at = ir_before(access);
    struct ir_value *clashes = ir_invoke(
        &at, test, 3, (struct ir_value *[]){address, bytes, ir_constant(function, IR_I32, is_write)});
    clashes->flags = IR_NO_THROW;
    emit_failure_if(
        &at, ir_compare(&at, IR_NE, clashes, ir_constant(function, IR_I32, 0)), KERNEL_FAULT_DMA_RACE,
        is_write ? "DMA race: this writes memory that a pending transfer uses; call ofl_dma_wait first"
                 : "DMA race: this reads memory that a pending transfer writes; call ofl_dma_wait first");
}

static void check_accesses(struct ir_function *function, struct ir_function *test) {
    // A variable whose address goes nowhere cannot be part of a transfer.
    simplify(function);
    struct ir_value **confined = find_confined_pointers(function);
    ir_value_list accesses = {0};
    IR_FOR_ALL_INSTRUCTIONS (value, function) {
        if (footprint_of(value).bytes)
            LIST_PUSH(function->arena, accesses, value);
    }
    for (uint32_t i = 0; i < accesses.count; i++) {
        struct footprint footprint = footprint_of(accesses.items[i]);
        if (footprint.read && !confined[footprint.read->id])
            check_range(accesses.items[i], test, footprint.read, footprint.bytes, false);
        if (footprint.written && !confined[footprint.written->id])
            check_range(accesses.items[i], test, footprint.written, footprint.bytes, true);
    }
}

static void lower_transfer(struct ir_value *call, bool has_queue) {
    struct ir_builder at = ir_before(call);
    struct ir_value *tag = call->operands[call->operand_count - 1];
    struct ir_value *is_bad =
        ir_compare(&at, IR_UGE, tag, ir_constant(at.block->function, IR_I32, TRANSFER_TAGS));
    emit_failure_if(&at, is_bad, KERNEL_FAULT_TRAP, "a DMA tag must be from 0 to 31");
    if (has_queue)
        return;
    struct footprint ends = footprint_of(call);
    if (ends.bytes)
        ir_emit(&at, IR_COPY, IR_VOID, 3, (struct ir_value *[]){ends.written, ends.read, ends.bytes})
            ->alignment = 1;
    replace_call(call, NULL);
}

static void lower_helper(const struct module *module, struct ir_value *call) {
    struct ir_builder at = ir_before(call);
    struct ir_value *one = ir_constant(at.block->function, IR_I32, 1);
    if (is_named(call, IR_HOST_CALL, "__offload_transfer_queue")) {
        replace_call(call, queue_address(&at));
    } else if (is_named(call, IR_HOST_CALL, "__offload_prefetch")) {
        bool is_at_hand = module->options->shares_memory;
        replace_call(call, is_at_hand ? one : ir_runtime(&at, RUNTIME_PREFETCH, call->operands + 1));
    } else if (is_named(call, IR_HOST_CALL, "__offload_accessor_overflow")) {
        emit_failure_if(&at, ir_unary(&at, IR_TRUNC, IR_I1, one), KERNEL_FAULT_TRAP,
                        "an accessor was given more items than it has room for");
        replace_call(call, NULL);
    }
}

static bool has_transfers(const struct module *module) {
    IR_FOR_FUNCTIONS (function, module) {
        if (kind_of(function) != NO_TRANSFER)
            return true;
    }
    return false;
}

void lower_transfers(struct module *module) {
    bool has_queue = has_transfers(module) && (module->options->check_dma || !module->options->shares_memory);
    struct ir_function *test = has_queue && module->options->check_dma ? build_clash_test(module) : NULL;
    IR_FOR_FUNCTIONS (function, module) {
        if (test && function != test && function != module->root && kind_of(function) == NO_TRANSFER)
            check_accesses(function, test);
        ir_value_list calls = ir_collect(function, IR_INVOKE);
        for (uint32_t i = 0; i < calls.count; i++) {
            if (kind_of(calls.items[i]->callee) != NO_TRANSFER)
                lower_transfer(calls.items[i], has_queue);
        }
        calls = ir_collect(function, IR_HOST_CALL);
        for (uint32_t i = 0; i < calls.count; i++)
            lower_helper(module, calls.items[i]);
        ir_apply_replacements(function);
    }
    if (has_queue)
        reserve_queue(module);
}
