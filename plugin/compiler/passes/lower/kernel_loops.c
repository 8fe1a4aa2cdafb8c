// Builds the kernel: the loops over chunks and iterations of docs/internals/kernel_interface.md, with
// `iteration` inlined in them. Where a lane takes consecutive iterations, the innermost loop runs along a row
// and may be widened.
#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/analysis/loops.h"
#include "plugin/compiler/passes/lower/accumulators.h"
#include "plugin/compiler/passes/optimise/hoist.h"
#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/passes/widen/widen.h"
#include "plugin/compiler/utilities/reduction.h"

static struct ir_value *ask(const struct ir_builder *at, enum runtime_operation operation,
                            struct ir_value *operand) {
    return ir_runtime(at, operation, &operand);
}

// while (variable `predicate` limit) { ...; variable = next; }
struct while_loop {
    struct ir_value *variable;
    struct ir_block *exit;
};

static struct while_loop begin_while(struct ir_builder *at, struct ir_value *first,
                                     enum ir_predicate predicate, struct ir_value *limit) {
    struct ir_function *function = at->block->function;
    struct ir_builder header = ir_at_end(ir_add_block(function), at->location);
    struct while_loop loop = {ir_phi(header.block, first->type), ir_add_block(function)};
    ir_add_incoming(loop.variable, at->block, first);
    ir_jump(at, header.block);
    at->block = ir_add_block(function);
    ir_branch(&header, ir_compare(&header, predicate, loop.variable, limit), at->block, loop.exit);
    return loop;
}

static void end_while(struct ir_builder *at, struct while_loop loop, struct ir_value *next) {
    ir_add_incoming(loop.variable, at->block, next);
    ir_jump(at, loop.variable->block);
    at->block = loop.exit;
}

struct loop_nest {
    struct module *module;
    struct ir_function *iteration;
    struct ir_value **arguments;
    struct ir_value *call;
    struct ir_value *counter; // of the loop along a row, if there is one
    struct ir_value *counts[2];
};

static void split_index(const struct loop_nest *nest, const struct ir_builder *at, struct ir_value *index,
                        uint32_t first_dimension) {
    for (uint32_t i = first_dimension; i < 3; i++) {
        nest->arguments[i] = index;
        if (i == 2 || i + 1 >= nest->module->options->dimensions) {
            index = ir_constant(at->block->function, IR_I64, 0);
            continue;
        }
        index = ir_binary(at, IR_UDIV, index, nest->counts[i]);
        nest->arguments[i] =
            ir_binary(at, IR_SUB, nest->arguments[i], ir_binary(at, IR_MUL, index, nest->counts[i]));
    }
}

static void call_iteration(struct loop_nest *nest, const struct ir_builder *at, struct ir_value *number) {
    ir_runtime(at, RUNTIME_SET_ITERATION, &number);
    nest->call = ir_invoke(at, nest->iteration, nest->iteration->parameters.count, nest->arguments);
}

static void step_by_stride(struct loop_nest *nest, struct ir_builder *at, struct ir_value *begin,
                           struct ir_value *end) {
    struct ir_value *stride = ask(at, RUNTIME_STRIDE, NULL);
    // An operator that may not commute needs consecutive iterations in each lane.
    if (lanes_share_chunks(nest->module) && has_reduction_with(nest->module, OFFLOAD_IS_ORDERED)) {
        struct ir_value *lane = ask(at, RUNTIME_GROUP_LANE, NULL);
        struct ir_value *first = ir_binary(at, IR_SUB, begin, lane);
        struct ir_value *padded = ir_binary(at, IR_ADD, ir_binary(at, IR_SUB, end, first),
                                            ir_binary_constant(at, IR_SUB, stride, 1));
        struct ir_value *rounds = ir_binary(at, IR_UDIV, padded, stride);
        begin = ir_binary(at, IR_ADD, first, ir_binary(at, IR_MUL, lane, rounds));
        struct ir_value *own_end = ir_binary(at, IR_ADD, begin, rounds);
        end = ir_select(at, ir_compare(at, IR_ULT, own_end, end), own_end, end);
        stride = ir_constant(at->block->function, IR_I64, 1);
    }
    struct while_loop indices = begin_while(at, begin, IR_ULT, end);
    split_index(nest, at, indices.variable, 0);
    call_iteration(nest, at, indices.variable);
    end_while(at, indices, ir_binary(at, IR_ADD, indices.variable, stride));
}

// A lane of a tiled kernel finds the cell of each of its iterations afresh.
static void step_by_cells(struct loop_nest *nest, struct ir_builder *at, struct ir_value *begin,
                          struct ir_value *end) {
    struct while_loop cells = begin_while(at, begin, IR_ULT, end);
    struct ir_value *cell = ask(at, RUNTIME_CELL_OF, cells.variable);
    struct ir_value *row = ir_binary_constant(at, IR_LSHR, cell, 32);
    struct ir_value *column = ir_unary(at, IR_TRUNC, IR_I32, cell);
    split_index(nest, at, row, 1);
    struct ir_value *row_start = ir_binary(at, IR_MUL, row, nest->counts[0]);
    nest->arguments[0] = ir_unary(at, IR_SEXT, IR_I64, column);
    call_iteration(nest, at, ir_binary(at, IR_ADD, row_start, nest->arguments[0]));
    end_while(at, cells, ir_binary(at, IR_ADD, cells.variable, ask(at, RUNTIME_STRIDE, NULL)));
}

// A lane's next few cells mostly lie a tile apart along one row. Finding only the first of such a run leaves
// the rest as cheap as the iterations of a plain loop. That is no gain beside an inner loop, which needs the
// registers.
static void step_by_runs(struct loop_nest *nest, struct ir_builder *at, struct ir_value *begin,
                         struct ir_value *end) {
    struct while_loop runs = begin_while(at, begin, IR_ULT, end);
    struct ir_value *cell = ask(at, RUNTIME_CELL_OF, runs.variable);
    struct ir_value *operands[] = {cell, ir_binary(at, IR_SUB, end, runs.variable)};
    struct ir_value *count = ir_runtime(at, RUNTIME_CELLS_IN_RUN, operands);
    struct ir_value *step = ask(at, RUNTIME_TILE_COLUMNS, NULL);
    struct ir_value *row = ir_binary_constant(at, IR_LSHR, cell, 32);
    struct ir_value *first = ir_unary(at, IR_TRUNC, IR_I32, cell);
    split_index(nest, at, row, 1);
    struct ir_value *row_start = ir_binary(at, IR_MUL, row, nest->counts[0]);
    struct while_loop columns =
        begin_while(at, first, IR_ULT, ir_binary(at, IR_ADD, first, ir_binary(at, IR_MUL, count, step)));
    nest->arguments[0] = ir_unary(at, IR_SEXT, IR_I64, columns.variable);
    call_iteration(nest, at, ir_binary(at, IR_ADD, row_start, nest->arguments[0]));
    struct ir_value *next = ir_binary(at, IR_ADD, columns.variable, step);
    next->flags |= IR_NO_SIGNED_WRAP;
    end_while(at, columns, next);
    struct ir_value *done =
        ir_binary(at, IR_MUL, ir_unary(at, IR_ZEXT, IR_I64, count), ask(at, RUNTIME_STRIDE, NULL));
    end_while(at, runs, ir_binary(at, IR_ADD, runs.variable, done));
}

// The iterations from `first` to the end of its row, or to `end` if that is sooner. Returns the number after
// them.
static struct ir_value *run_row(struct loop_nest *nest, struct ir_builder *at, struct ir_value *first,
                                struct ir_value *end) {
    split_index(nest, at, first, 0);
    struct ir_value *row_start = ir_binary(at, IR_SUB, first, nest->arguments[0]);
    struct ir_value *limit = ir_binary(at, IR_SUB, end, row_start);
    if (nest->module->options->dimensions > 1)
        limit = ir_select(at, ir_compare(at, IR_ULT, limit, nest->counts[0]), limit, nest->counts[0]);
    struct while_loop columns = begin_while(at, nest->arguments[0], IR_ULT, limit);
    nest->counter = columns.variable;
    // The iterations share an object's copy, so the loop is no better than a plain one.
    nest->counter->flags |= has_reduction_with(nest->module, OFFLOAD_IS_OBJECT) ? 0 : IR_INDEPENDENT;
    nest->counter->location = at->location;
    nest->arguments[0] = columns.variable;
    call_iteration(nest, at, ir_binary(at, IR_ADD, row_start, columns.variable));
    end_while(at, columns, ir_binary_constant(at, IR_ADD, columns.variable, 1));
    return ir_binary(at, IR_ADD, row_start, limit);
}

static void step_along_rows(struct loop_nest *nest, struct ir_builder *at, struct ir_value *begin,
                            struct ir_value *end) {
    for (uint32_t i = 0; i < nest->iteration->slots.count; i++)
        nest->iteration->slots.items[i]->flags |= IR_PER_ITERATION;
    if (nest->module->options->dimensions <= 1) {
        run_row(nest, at, begin, end);
        return;
    }
    struct while_loop rows = begin_while(at, begin, IR_ULT, end);
    end_while(at, rows, run_row(nest, at, rows.variable, end));
}

// A lane whose iteration throws still has partial results to put. So it leaves the chunk by `finish`, with
// the exception in `thrown`, and fails after that.
static void put_off_throws(struct ir_function *kernel, struct ir_value *thrown, struct ir_block *finish,
                           const struct ir_block *failed) {
    ir_value_list throws = find_throws(kernel);
    for (uint32_t i = 0; i < throws.count; i++) {
        struct ir_builder at = ir_before(throws.items[i]);
        if (at.block == failed)
            continue;
        ir_store(&at, thrown, throws.items[i]->operands[0], 8);
        ir_jump(&at, finish);
        ir_remove(throws.items[i]);
    }
}

static struct ir_block *fail_if_thrown(struct ir_builder *at, struct ir_value *thrown) {
    struct ir_value *exception = ir_load(at, IR_I64, thrown, 8);
    struct ir_builder failed =
        branch_off_if(at, ir_compare(at, IR_NE, exception, ir_constant(at->block->function, IR_I64, 0)));
    emit_failure(&failed, KERNEL_FAULT_EXCEPTION, NULL, exception);
    return failed.block;
}

void build_kernel_loops(struct module *module) {
    const struct compile_options *options = module->options;
    struct loop_nest nest = {module, module->root,
                             .arguments =
                                 ARENA_NEW(module->arena, struct ir_value *, module->root->parameters.count)};
    struct ir_function *kernel = new_function(module, "ofl_kernel", IR_VOID, nest.iteration->location);
    struct ir_builder at = ir_at_end(kernel->first, kernel->location);

    for (uint32_t i = 0; i < 2; i++)
        nest.counts[i] = ask(&at, RUNTIME_COUNT, ir_constant(kernel, IR_I32, i));
    struct ir_value *no_chunk = ask(&at, RUNTIME_NO_CHUNK, NULL);
    // Lanes that suspend cannot meet to draw a further chunk.
    struct while_loop chunks = {.variable = ask(&at, RUNTIME_FIRST_CHUNK, NULL)};
    if (!options->suspends)
        chunks = begin_while(&at, chunks.variable, IR_NE, no_chunk);
    struct accumulators accumulators = {.module = module, .addresses = nest.arguments + 3};
    start_accumulators(&accumulators, &at);
    bool may_throw = module->request->reduction_count && find_throws(nest.iteration).count;
    struct ir_value *thrown = may_throw ? ir_add_slot(kernel, 8, 8) : NULL;
    if (thrown)
        ir_store(&at, thrown, ir_constant(kernel, IR_I64, 0), 8);
    struct ir_value *begin = ask(&at, RUNTIME_CHUNK_BEGIN, chunks.variable);
    struct ir_value *end = ask(&at, RUNTIME_CHUNK_END, chunks.variable);
    struct kernel_traits *traits = &module->kernel->traits;
    traits->has_inner_loop = find_loops(nest.iteration).all.count > 0;
    // A reduction must have the same order whether or not its launch can use the lookup-free kernel.
    traits->is_tiled = traits->is_lookup_free && !traits->is_grouped && options->dimensions > 1 &&
                       !module->request->reduction_count;
    if (options->vector_lanes > 1 && options->is_loop)
        step_along_rows(&nest, &at, begin, end);
    else if (!traits->is_tiled)
        step_by_stride(&nest, &at, begin, end);
    else if (traits->has_inner_loop)
        step_by_cells(&nest, &at, begin, end);
    else
        step_by_runs(&nest, &at, begin, end);
    struct ir_block *finish = at.block;
    put_partials(&accumulators, &at, chunks.variable);
    const struct ir_block *failed = thrown ? fail_if_thrown(&at, thrown) : NULL;
    if (chunks.exit) {
        struct ir_value *next = ask(&at, RUNTIME_NEXT_CHUNK, chunks.variable);
        if (module->kernel->traits.deferred_sums)
            ask(&at, RUNTIME_END_CHUNK, next)->location = module->first_deferred_sum;
        end_while(&at, chunks, next);
    }
    ir_return(&at, NULL);

    inline_call(nest.call);
    if (thrown)
        put_off_throws(kernel, thrown, finish, failed);
    for (uint32_t i = 0; i < accumulators.calls.count; i++)
        inline_call(accumulators.calls.items[i]);
    module->other_roots.count = 0;
    optimise(kernel);
    move_fixed_values_to_entry(kernel);
    if (nest.counter && nest.counter->block) {
        if (widen_loop(module, nest.counter->block))
            module->kernel->traits.vector_lanes = LANES;
        optimise(kernel);
    }
    module->root = kernel;
}
