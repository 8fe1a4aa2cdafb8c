// Gives the module a new root that needs nothing of the launch's memory:
//
//   iteration(x, y, z, accumulator...)
//
// It copies the launch's parameters from the kernel's arguments into a slot, moves each reduction's
// accumulator in and out of its cell, and fails the launch with an exception that leaves the body. Each
// reduced object gets the functions that start and merge its copies.
#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/utilities/reduction.h"

enum { UNROLLED_WORDS = 64, LARGEST_OBJECT = 1 << 28 };

static void copy_word(const struct ir_builder *at, struct ir_value *address, struct ir_value *index) {
    ir_store(at, address, ir_runtime(at, RUNTIME_ARGUMENT, &index), 8);
}

static struct ir_value *copy_parameters(struct ir_builder *at, uint32_t bytes) {
    struct ir_function *function = at->block->function;
    uint32_t words = (bytes + 7) / 8;
    struct ir_value *slot = ir_add_slot(function, 8 * (uint64_t)words, 64);
    slot->name = "parameters";
    if (words <= UNROLLED_WORDS) {
        for (uint32_t i = 0; i < words; i++)
            copy_word(at, ir_offset(at, slot, 8 * (int64_t)i), ir_constant(function, IR_I32, i));
        return slot;
    }
    struct counted_loop loop = begin_counted_loop(at, ir_constant(function, IR_I64, words));
    struct ir_value *address =
        ir_binary(at, IR_OFFSET, slot, ir_binary_constant(at, IR_MUL, loop.counter, 8));
    copy_word(at, address, ir_unary(at, IR_TRUNC, IR_I32, loop.counter));
    end_counted_loop(at, loop);
    return slot;
}

static void move_accumulators(const struct module *module, const struct ir_builder *at,
                              struct ir_value *partials, bool inwards) {
    for (uint32_t i = 0; i < module->request->reduction_count; i++) {
        struct ir_value *accumulator = at->block->function->parameters.items[3 + i];
        struct ir_value *cell = ir_offset(at, partials, (int64_t)i * REDUCTION_CELL_BYTES);
        if (module->request->reductions[i] & OFFLOAD_IS_OBJECT) {
            ir_store(at, cell, accumulator, REDUCTION_CELL_BYTES);
            continue;
        }
        enum ir_type type = describe_reduction(module->request->reductions[i]).type;
        struct ir_value *value = ir_load(at, type, inwards ? accumulator : cell, ir_type_size(type));
        ir_store(at, inwards ? cell : accumulator, value, ir_type_size(type));
    }
}

// step(into, from)
static struct ir_function *wrap_step(struct module *module, uint32_t reduction, enum offload_step step) {
    struct ir_function *function =
        new_function(module, step == OFFLOAD_START ? "start" : "merge", IR_VOID, module->root->location);
    struct ir_builder at = ir_at_end(function->first, function->location);
    struct ir_value *arguments[ENTRY_ARGUMENTS] = {ir_constant(function, IR_I32, step)};
    arguments[1] = ir_add_parameter(function, IR_PTR);
    arguments[2] = ir_add_parameter(function, IR_PTR);
    arguments[3] = object_argument(module, &at, reduction, OBJECT_VARIABLE);
    arguments[4] = object_argument(module, &at, reduction, OBJECT_BYTES);
    arguments[5] = ir_constant(function, IR_PTR, 0);
    struct ir_builder returned = ir_at_end(ir_add_block(function), at.location);
    struct ir_builder unwound = ir_at_end(ir_add_block(function), at.location);
    module->objects[reduction].reducer->flags |= IR_FUNCTION_GLUE;
    invoke_entry(&at, module->objects[reduction].reducer, arguments);
    ir_catch(&at, returned.block, unwound.block);
    ir_return(&returned, NULL);
    ir_emit(&unwound, IR_TAKE_EXCEPTION, IR_PTR, 0, NULL);
    emit_failure(&unwound, KERNEL_FAULT_TRAP, "an exception left the constructor or operator of a reduction",
                 NULL);
    LIST_PUSH(module->arena, module->other_roots, function);
    return function;
}

static void wrap_reducers(struct module *module) {
    for (uint32_t i = 0; i < module->request->reduction_count; i++) {
        struct reduced_object *object = &module->objects[i];
        if (!(module->request->reductions[i] & OFFLOAD_IS_OBJECT))
            continue;
        if (!object->reducer || object->bytes > LARGEST_OBJECT) {
            add_problem(module, module->root->location,
                        object->reducer ? "a reduced variable is too large for each lane to have a copy"
                                        : "a reduction has no device code");
            return;
        }
        object->start = wrap_step(module, i, OFFLOAD_START);
        object->merge = wrap_step(module, i, OFFLOAD_MERGE);
    }
}

void wrap_entry(struct module *module) {
    wrap_reducers(module);
    struct ir_function *entry = module->root;
    struct ir_function *iteration = new_function(module, "iteration", IR_VOID, entry->location);
    struct ir_builder at = ir_at_end(iteration->first, entry->location);
    uint32_t reduction_count = module->request->reduction_count;
    struct ir_value *partials = ir_add_slot(iteration, (uint64_t)reduction_count * REDUCTION_CELL_BYTES, 16);
    struct ir_value *arguments[ENTRY_ARGUMENTS] = {copy_parameters(&at, module->request->parameter_bytes),
                                                   partials};
    for (uint32_t i = 0; i < 3; i++)
        arguments[2 + i] = ir_add_parameter(iteration, IR_I64);
    arguments[5] = ir_runtime(&at, RUNTIME_CHAIN, NULL);
    for (uint32_t i = 0; i < reduction_count; i++)
        ir_add_parameter(iteration, IR_PTR);

    struct ir_builder returned = ir_at_end(ir_add_block(iteration), entry->location);
    struct ir_builder unwound = ir_at_end(ir_add_block(iteration), entry->location);
    move_accumulators(module, &at, partials, true);
    invoke_entry(&at, entry, arguments);
    ir_catch(&at, returned.block, unwound.block);
    move_accumulators(module, &returned, partials, false);
    ir_return(&returned, NULL);
    struct ir_value *exception = ir_emit(&unwound, IR_TAKE_EXCEPTION, IR_PTR, 0, NULL);
    move_accumulators(module, &unwound, partials, false);
    emit_failure(&unwound, KERNEL_FAULT_EXCEPTION, NULL, exception);
    module->root = iteration;
}
