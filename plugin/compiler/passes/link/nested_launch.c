// Runs a block or loop that device code meets where it stands.
//
//   call __offload_launch(flags, body, ..., count, ...)   =>   for (x = 0; x < count; x++) body(..., x)
//
// The loop's counter is flagged IR_INDEPENDENT, so that later passes may share its iterations among lanes.
// For them, each reduction's total passes through a `reduce_lanes` that is the identity while the loop is
// serial. A loop that reduces an object stays serial, and works on the variable itself. The handle is null,
// and joining it does nothing.
#include "plugin/compiler/passes/link/link.h"
#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/utilities/reduction.h"

// The operands of the call; see libofl/abi/abi.h.
enum { FLAGS = 1, ENTRY, CHAIN, PARAMETERS, PARAMETER_BYTES, COUNTS, CLAUSE_COUNT = COUNTS + 3, CLAUSES };
enum { CLAUSE_OPERANDS = 3 };

static bool is_well_formed(const struct ir_value *call) {
    if (call->operand_count < CLAUSES || (call->operand_count - CLAUSES) % CLAUSE_OPERANDS)
        return false;
    for (uint32_t i = CLAUSES; i < call->operand_count; i += CLAUSE_OPERANDS)
        if (call->operands[i]->opcode != IR_CONSTANT)
            return false;
    return call->operands[FLAGS]->opcode == IR_CONSTANT &&
           call->operands[PARAMETER_BYTES]->opcode == IR_CONSTANT;
}

struct reduced_variable {
    uint32_t word;
    struct ir_value *address;
    struct ir_value *cell;
};
typedef LIST(struct reduced_variable) reduced_list;

// The loop that is being written.
struct nest {
    struct ir_function *entry;
    struct ir_value *arguments[ENTRY_ARGUMENTS];
    reduced_list scalars;
    bool is_serial;
};

static void start_reductions(const struct ir_builder *at, const struct ir_value *call, struct nest *nest) {
    struct ir_function *function = at->block->function;
    struct ir_value *partials = nest->arguments[1];
    for (uint32_t i = CLAUSES; i < call->operand_count; i += CLAUSE_OPERANDS) {
        uint32_t word = (uint32_t)call->operands[i]->bits[0];
        if (OFFLOAD_CLAUSE_KIND(word) != OFFLOAD_REDUCE)
            continue;
        struct ir_value *variable = function->parameters.items[i + 1];
        struct ir_value *cell = ir_offset(at, partials, (int64_t)partials->size);
        partials->size += REDUCTION_CELL_BYTES;
        if (word & OFFLOAD_IS_OBJECT) {
            ir_store(at, cell, variable, REDUCTION_CELL_BYTES);
            nest->is_serial = true;
            continue;
        }
        struct reduction reduction = describe_reduction(word);
        struct ir_value *start = starts_from_variable(reduction)
                                     ? ir_load(at, reduction.type, variable, ir_type_size(reduction.type))
                                     : reduction_identity(function, reduction);
        ir_store(at, cell, start, REDUCTION_CELL_BYTES);
        LIST_PUSH(function->arena, nest->scalars, {word, variable, cell});
    }
}

// `counter` is that of the loop if an exception has left it, and else null.
static void finish_reductions(const struct ir_builder *at, const struct nest *nest,
                              struct ir_value *counter) {
    for (uint32_t i = 0; i < nest->scalars.count; i++) {
        const struct reduced_variable *variable = &nest->scalars.items[i];
        struct reduction reduction = describe_reduction(variable->word);
        uint32_t size = ir_type_size(reduction.type);
        struct ir_value *operands[] = {ir_load(at, reduction.type, variable->cell, size),
                                       counter ? counter
                                               : ir_constant(at->block->function, IR_I32, variable->word)};
        struct ir_value *total =
            nest->is_serial
                ? operands[0]
                : ir_runtime(at, counter ? RUNTIME_UNWOUND_TOTAL : RUNTIME_REDUCE_LANES, operands);
        struct ir_value *before = ir_load(at, reduction.type, variable->address, size);
        ir_store(at, variable->address, emit_reduction_finish(at, reduction, before, total), size);
    }
}

static void invoke_iteration(struct ir_builder *at, const struct nest *nest, struct ir_value *counter) {
    struct ir_function *function = at->block->function;
    counter->flags |= nest->is_serial ? 0 : IR_INDEPENDENT;
    invoke_entry(at, nest->entry, nest->arguments);
    if (!nest->scalars.count)
        return;
    struct ir_block *returned = ir_add_block(function);
    struct ir_builder unwound = ir_at_end(ir_add_block(function), at->location);
    ir_catch(at, returned, unwound.block);
    at->block = returned;
    struct ir_value *exception = ir_emit(&unwound, IR_TAKE_EXCEPTION, IR_PTR, 0, NULL);
    finish_reductions(&unwound, nest, counter);
    ir_unary(&unwound, IR_SET_EXCEPTION, IR_VOID, exception);
    ir_emit(&unwound, IR_RESUME, IR_VOID, 0, NULL);
}

// A work-group shares one loop, so there the dimensions become one. A single lane does better with a nest.
static void emit_flat_loop(struct ir_builder *at, struct nest *nest, uint32_t dimensions) {
    struct ir_value **arguments = nest->arguments;
    struct ir_value *const *counts = at->block->function->parameters.items + COUNTS;
    struct ir_value *total = counts[0];
    for (uint32_t i = 1; i < dimensions; i++)
        total = ir_binary(at, IR_MUL, total, counts[i]);
    struct counted_loop loop = begin_counted_loop(at, total);
    struct ir_value *rest = loop.counter;
    for (uint32_t i = 0; i + 1 < dimensions; i++) {
        arguments[2 + i] = ir_binary(at, IR_UREM, rest, counts[i]);
        rest = ir_binary(at, IR_UDIV, rest, counts[i]);
    }
    arguments[1 + dimensions] = rest;
    invoke_iteration(at, nest, loop.counter);
    end_counted_loop(at, loop);
}

static void emit_loop_nest(struct ir_builder *at, struct nest *nest, uint32_t dimensions) {
    struct ir_value **arguments = nest->arguments;
    struct counted_loop loops[3];
    for (uint32_t i = dimensions; i-- > 0;) {
        loops[i] = begin_counted_loop(at, at->block->function->parameters.items[COUNTS + i]);
        arguments[2 + i] = loops[i].counter;
    }
    invoke_iteration(at, nest, arguments[2]);
    for (uint32_t i = 0; i < dimensions; i++)
        end_counted_loop(at, loops[i]);
}

static void check_counts(struct ir_builder *at, uint32_t dimensions) {
    struct ir_function *function = at->block->function;
    struct ir_value *endless = ir_constant(function, IR_I64, OFFLOAD_ENDLESS);
    for (uint32_t i = 0; i < dimensions; i++)
        emit_failure_if(at, ir_compare(at, IR_EQ, function->parameters.items[COUNTS + i], endless),
                        KERNEL_FAULT_TRAP, "the step of the loop never reaches its bound");
}

void run_launch_in_place(struct module *module, struct ir_value *call, struct ir_function *entry) {
    if (!entry || !is_well_formed(call)) {
        add_problem(module, call->location, "this nested block has no device code");
        return;
    }
    struct ir_function *function = new_stand_in(module, call, "nested");
    function->flags |= IR_FUNCTION_GLUE;
    struct ir_builder at = ir_at_end(function->first, call->location);
    struct ir_value *zero = ir_constant(function, IR_I64, 0);
    struct ir_value *partials = ir_add_slot(function, 0, REDUCTION_CELL_BYTES);
    struct nest nest = {.entry = entry,
                        .arguments = {function->parameters.items[PARAMETERS], partials, zero, zero, zero,
                                      function->parameters.items[CHAIN]}};
    start_reductions(&at, call, &nest);

    uint64_t flags = call->operands[FLAGS]->bits[0];
    if (flags & OFFLOAD_LOOP) {
        uint32_t dimensions = flags >> OFFLOAD_DIMENSIONS_SHIFT & 3;
        entry->flags |= IR_FUNCTION_LOOP_BODY;
        check_counts(&at, dimensions);
        (module->options->scratch_bytes ? emit_flat_loop : emit_loop_nest)(&at, &nest,
                                                                           dimensions ? dimensions : 1);
    } else {
        uint64_t bytes = call->operands[PARAMETER_BYTES]->bits[0];
        struct ir_value *copy = ir_add_slot(function, bytes, 64);
        ir_copy(&at, copy, nest.arguments[0], bytes, 1);
        nest.arguments[0] = copy;
        invoke_entry(&at, entry, nest.arguments);
    }
    finish_reductions(&at, &nest, NULL);
    ir_return(&at, function->result == IR_VOID ? NULL : ir_constant(function, function->result, 0));
    retarget_call(call, function, 0);
}

void skip_for_finished_handle(struct module *module, struct ir_value *call, const char *name,
                              uint32_t result) {
    struct ir_function *function = new_stand_in(module, call, name);
    function->flags |= IR_FUNCTION_GLUE;
    struct ir_builder at = ir_at_end(function->first, call->location);
    struct ir_builder finished = ir_at_end(ir_add_block(function), call->location);
    struct ir_builder pending = ir_at_end(ir_add_block(function), call->location);
    struct ir_value *handle = function->parameters.items[1];
    ir_branch(&at, ir_compare(&at, IR_EQ, handle, ir_constant(function, IR_PTR, 0)), finished.block,
              pending.block);
    ir_return(&finished,
              function->result == IR_VOID ? NULL : ir_constant(function, function->result, result));
    struct ir_value *host_call = forward_call(&pending, call);
    host_call->opcode = IR_HOST_CALL;
    host_call->name = name;
    retarget_call(call, function, 0);
}

// A lane that throws leaves its vector or its work-group behind, with their partial results. So a loop stays
// serial if its total is used after an exception, and so do all inner loops if the launch's own reductions
// are.
void keep_throwing_reductions_serial(struct module *module) {
    bool loses_group =
        module->options->scratch_bytes && module->request->reduction_count && find_throws(module->root).count;
    IR_FOR_FUNCTIONS (function, module) {
        IR_FOR_ALL_INSTRUCTIONS (value, function) {
            if (is_runtime(value, RUNTIME_UNWOUND_TOTAL)) {
                value->operands[1]->flags &= ~(uint32_t)IR_INDEPENDENT;
                ir_replace(value, value->operands[0]);
            } else if (loses_group) {
                value->flags &= ~(uint32_t)IR_INDEPENDENT;
            }
        }
        ir_apply_replacements(function);
    }
}

void finish_serial_reductions(struct ir_function *function) {
    IR_FOR_ALL_INSTRUCTIONS (value, function)
        if (is_runtime(value, RUNTIME_REDUCE_LANES))
            ir_replace(value, value->operands[0]);
    ir_apply_replacements(function);
}
