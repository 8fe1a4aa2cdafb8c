// Gives each remaining slot a home, and makes the stack explicit.
//
// A small slot whose address goes nowhere becomes an OpenCL array. The rest go on the lane's stack, where
// they have local addresses that can be stored, passed on and shown to the host. Each function takes the
// stack pointer as its last parameter:
//
//   f(%p):  slot %x; invoke g(%x)   =>   f(%p, %stack):  %x = %stack; invoke g(%x, %stack + 16)
//
// A work-group's slots are arrays in its scratch-pad, or else on its first lane's stack.
// With recursion or alloca the depth has no bound, so each frame is checked against the limit.
#include "plugin/compiler/analysis/escape.h"
#include "plugin/compiler/passes/optimise/copies.h"
#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/utilities/call_graph.h"
#include "plugin/compiler/utilities/demote.h"

#include <inttypes.h>

enum {
    STACK_ALIGNMENT = 16,
    LARGEST_ARRAY = 4096,
    LARGEST_BYTEWISE_ARRAY = 64,
    ARRAY_BYTES_A_FUNCTION = 16384,
    LARGEST_FRAME = 1 << 30,
};

// Sums of sizes up to this do not wrap.
#define LARGEST_COUNTED_SLOT (UINT64_C(1) << 47)

// By slot id. An array would make such a copy with a cache lookup for each byte, where the stack has a bulk
// one.
static bool *find_bytewise_copies(struct ir_function *function, struct ir_value *const *confined) {
    bool *is_copied = ARENA_NEW(function->arena, bool, function->value_count);
    IR_FOR_ALL_INSTRUCTIONS (value, function) {
        if (value->opcode != IR_COPY || (value->alignment >= 4 && value->operands[2]->opcode == IR_CONSTANT))
            continue;
        const struct ir_value *to = confined[value->operands[0]->id];
        const struct ir_value *from = confined[value->operands[1]->id];
        if (!to != !from)
            is_copied[(to ? to : from)->id] = true;
    }
    return is_copied;
}

static void choose_arrays(struct module *module, struct ir_function *function) {
    struct ir_value **confined = find_confined_pointers(function);
    const bool *is_copied_bytewise = find_bytewise_copies(function, confined);
    uint32_t *scratch_bytes = &module->kernel->traits.scratch_bytes;
    uint64_t private_bytes = 0;
    for (uint32_t i = 0; i < function->slots.count; i++) {
        struct ir_value *slot = function->slots.items[i];
        uint64_t size = round_up(slot->size, alignment_at(slot->alignment, 64));
        if (!confined[slot->id])
            continue;
        if (!(slot->flags & IR_GROUP_SLOT)) {
            bool needs_bulk_copy = is_copied_bytewise[slot->id] && !module->options->shares_memory;
            uint64_t largest = needs_bulk_copy ? LARGEST_BYTEWISE_ARRAY : LARGEST_ARRAY;
            slot->space =
                size <= largest && private_bytes + size <= ARRAY_BYTES_A_FUNCTION ? IR_PRIVATE : IR_NOWHERE;
            private_bytes += slot->space ? size : 0;
        } else if (*scratch_bytes + size <= module->options->scratch_bytes) {
            slot->space = IR_SCRATCH;
            *scratch_bytes += (uint32_t)size;
        } else {
            add_report(module, function->location,
                       arena_format(
                           module->arena,
                           "%" PRIu64
                           " bytes of variables do not fit a scratch-pad of %u, so some are in slower memory",
                           *scratch_bytes + size, module->options->scratch_bytes));
        }
    }
    // The runtime's copy and fill take addresses, which an array does not have.
    ir_value_list copies = {0};
    IR_FOR_ALL_INSTRUCTIONS (value, function) {
        bool touches_array = false;
        for (uint32_t i = 0; i < 2 && (value->opcode == IR_COPY || value->opcode == IR_FILL); i++)
            touches_array |= confined[value->operands[i]->id] && confined[value->operands[i]->id]->space;
        if (touches_array)
            LIST_PUSH(function->arena, copies, value);
    }
    for (uint32_t i = 0; i < copies.count; i++)
        expand_copy_as_loop(copies.items[i]);
}

static void mark_array_pointers(struct ir_function *function) {
    struct ir_value **confined = find_confined_pointers(function);
    IR_FOR_ALL_INSTRUCTIONS (value, function)
        if (confined[value->id])
            value->space = confined[value->id]->space;
}

static struct ir_value *align_up(const struct ir_builder *at, struct ir_value *pointer, uint32_t alignment) {
    if (alignment <= STACK_ALIGNMENT)
        return pointer;
    struct ir_value *negated = ir_binary(at, IR_SUB, ir_constant(at->block->function, IR_I64, 0),
                                         ir_reinterpret(at, pointer, IR_I64));
    return ir_binary(at, IR_OFFSET, pointer, ir_binary_constant(at, IR_AND, negated, alignment - 1));
}

static uint64_t alignment_slack(uint32_t alignment) {
    return alignment > STACK_ALIGNMENT ? alignment - STACK_ALIGNMENT : 0;
}

// Returns the frame's size, which is more than LARGEST_FRAME if no stack could hold it.
static uint64_t place_slots(const struct ir_builder *at, struct ir_value *own_frame,
                            struct ir_value *group_frame) {
    ir_value_list *slots = &at->block->function->slots;
    uint64_t size = 0;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < slots->count; i++) {
        struct ir_value *slot = slots->items[i];
        if (slot->space) {
            slots->items[kept++] = slot;
            continue;
        }
        size = round_up(size, alignment_at(slot->alignment, STACK_ALIGNMENT));
        struct ir_value *frame = slot->flags & IR_GROUP_SLOT ? group_frame : own_frame;
        ir_replace(slot, align_up(at, ir_offset(at, frame, (int64_t)size), slot->alignment));
        size += (slot->size < LARGEST_COUNTED_SLOT ? slot->size : LARGEST_COUNTED_SLOT) +
                alignment_slack(slot->alignment);
    }
    slots->count = kept;
    return round_up(size, STACK_ALIGNMENT);
}

// The detail of KERNEL_FAULT_STACK_OVERFLOW.
static struct ir_value *both_sizes(const struct ir_builder *at, struct ir_value *limit, struct ir_value *room,
                                   struct ir_value *bytes) {
    struct ir_value *base = ir_reinterpret(at, ir_runtime(at, RUNTIME_STACK_BASE, NULL), IR_I64);
    struct ir_value *whole = ir_binary(at, IR_SUB, limit, base);
    struct ir_value *lacking = ir_binary(at, IR_SUB, bytes, room);
    struct ir_value *most = ir_constant(at->block->function, IR_I64, UINT32_MAX);
    lacking = ir_select(at, ir_compare(at, IR_ULT, lacking, most), lacking, most);
    return ir_binary(at, IR_OR, ir_binary_constant(at, IR_SHL, whole, 32), lacking);
}

void check_stack_room(struct ir_builder *at, struct ir_value *top, struct ir_value *bytes) {
    struct ir_value *limit = ir_reinterpret(at, ir_runtime(at, RUNTIME_STACK_LIMIT, NULL), IR_I64);
    struct ir_value *room = ir_binary(at, IR_SUB, limit, ir_reinterpret(at, top, IR_I64));
    struct ir_builder failed = branch_off_if(at, ir_compare(at, IR_UGT, bytes, room));
    emit_failure(&failed, KERNEL_FAULT_STACK_OVERFLOW, NULL, both_sizes(&failed, limit, room, bytes));
}

static void lower_allocation(struct ir_value *allocation, struct ir_value *top_variable) {
    struct ir_builder at = ir_before(allocation);
    struct ir_value *top = read_variable(&at, top_variable, IR_PTR);
    struct ir_value *bytes = allocation->operands[0];
    struct ir_value *padded =
        ir_binary_constant(&at, IR_ADD, bytes, alignment_slack(allocation->alignment) + STACK_ALIGNMENT - 1);
    padded = ir_binary_constant(&at, IR_AND, padded, -(uint64_t)STACK_ALIGNMENT);
    // Padding may wrap a huge size around to a small one.
    check_stack_room(&at, top, ir_select(&at, ir_compare(&at, IR_ULT, padded, bytes), bytes, padded));
    write_variable(&at, top_variable, ir_binary(&at, IR_OFFSET, top, padded));
    ir_replace(allocation, align_up(&at, top, allocation->alignment));
}

static void use_stack_top(struct ir_function *function, struct ir_value *top_variable) {
    ir_value_list allocations = ir_collect(function, IR_ALLOCATE);
    for (uint32_t i = 0; i < allocations.count; i++)
        lower_allocation(allocations.items[i], top_variable);
    IR_FOR_ALL_INSTRUCTIONS (value, function) {
        struct ir_builder at = ir_before(value);
        if (value->opcode == IR_INVOKE) {
            ir_add_operand(value, read_variable(&at, top_variable, IR_PTR));
        } else if (value->opcode == IR_STACK_SAVE) {
            ir_replace(value, read_variable(&at, top_variable, IR_PTR));
        } else if (value->opcode == IR_STACK_RESTORE) {
            write_variable(&at, top_variable, value->operands[0]);
            ir_remove(value);
        }
    }
}

// Earlier passes may have reserved the start of the stack.
static struct ir_value *first_frame(const struct module *module, const struct ir_builder *at,
                                    enum runtime_operation base) {
    return ir_offset(at, ir_runtime(at, base, NULL), module->kernel->traits.stack_bytes);
}

static uint64_t lay_out_frame(struct module *module, struct ir_function *function) {
    struct ir_builder at = ir_before(function->first->first);
    at.location = function->location;
    bool is_root = function == module->root;
    struct ir_value *stack =
        is_root ? first_frame(module, &at, RUNTIME_STACK_BASE) : ir_add_parameter(function, IR_PTR);
    uint64_t size =
        place_slots(&at, stack, is_root ? first_frame(module, &at, RUNTIME_GROUP_STACK_BASE) : NULL);
    if (is_root)
        module->kernel_has_frame =
            size || module->kernel->traits.stack_bytes || ir_collect(function, IR_ALLOCATE).count;
    if (size && module->kernel->traits.stack_is_unbounded)
        check_stack_room(&at, stack, ir_constant(function, IR_I64, size));
    struct ir_value *top_variable = new_variable(function);
    write_variable(&at, top_variable, ir_offset(&at, stack, (int64_t)size));
    use_stack_top(function, top_variable);
    promote_variables(function);
    simplify(function);
    mark_array_pointers(function);
    return size;
}

void lay_out_frames(struct module *module) {
    struct kernel_traits *traits = &module->kernel->traits;
    const struct call_graph_node *nodes = order_functions(module);
    IR_FOR_FUNCTIONS (function, module)
        traits->stack_is_unbounded |=
            nodes[function->id].is_recursive || ir_collect(function, IR_ALLOCATE).count;

    uint64_t *depths = ARENA_NEW(module->arena, uint64_t, module->functions.count);
    IR_FOR_FUNCTIONS (function, module) {
        if (!nodes[function->id].is_recursive)
            choose_arrays(module, function);
        uint64_t deepest_callee = 0;
        IR_FOR_ALL_INSTRUCTIONS (value, function)
            if (value->opcode == IR_INVOKE && depths[value->callee->id] > deepest_callee)
                deepest_callee = depths[value->callee->id];
        depths[function->id] = lay_out_frame(module, function) + deepest_callee;
    }
    uint64_t depth = depths[module->root->id];
    if (depth > LARGEST_FRAME) {
        add_problem(module, module->root->location,
                    arena_format(module->arena,
                                 "the block's variables need %" PRIu64
                                 " bytes, but a lane's stack holds at most %d",
                                 depth, LARGEST_FRAME));
        module->result->problems.items[module->result->problems.count - 1].is_hosts_too = true;
    }
    traits->stack_bytes += (uint32_t)depth;
}
