#include "plugin/compiler/utilities/module.h"

#include <string.h>

struct ir_function *function_at(const struct module *module, uint32_t id) {
    return id < module->functions.count ? module->functions.items[id] : NULL;
}

void add_function(struct module *module, struct ir_function *function) {
    function->id = module->functions.count;
    LIST_PUSH(module->arena, module->functions, function);
}

struct ir_function *new_function(struct module *module, const char *name, enum ir_type result,
                                 struct ir_location location) {
    struct ir_function *function = ir_new_function(module->arena, name, result);
    function->location = location;
    ir_add_block(function);
    add_function(module, function);
    return function;
}

void retarget_call(struct ir_value *call, struct ir_function *callee, uint32_t first_argument) {
    call->opcode = IR_INVOKE;
    call->callee = callee;
    call->name = NULL;
    call->signature = NULL;
    call->operands += first_argument;
    call->operand_count -= first_argument;
    call->operand_capacity = 0;
}

struct ir_function *new_stand_in(struct module *module, const struct ir_value *call, const char *name) {
    struct ir_function *function = new_function(module, name, call->type, call->location);
    for (uint32_t i = 0; i < call->operand_count; i++)
        ir_add_parameter(function, call->operands[i]->type);
    return function;
}

void emit_failure(const struct ir_builder *at, enum kernel_fault fault, const char *message,
                  struct ir_value *detail) {
    detail = detail ? ir_reinterpret(at, detail, IR_I64) : ir_constant(at->block->function, IR_I64, 0);
    struct ir_value *failure = ir_unary(at, IR_FAIL, IR_VOID, detail);
    failure->index = fault;
    failure->name = message;
}

struct ir_builder branch_off_if(struct ir_builder *at, struct ir_value *condition) {
    struct ir_function *function = at->block->function;
    struct ir_builder head = ir_at_end(at->block, at->location);
    struct ir_builder failed = ir_at_end(ir_add_block(function), at->location);
    at->block = at->before ? ir_split_block(at->before) : ir_add_block(function);
    ir_branch(&head, condition, failed.block, at->block);
    return failed;
}

void emit_failure_if(struct ir_builder *at, struct ir_value *condition, enum kernel_fault fault,
                     const char *message) {
    struct ir_builder failed = branch_off_if(at, condition);
    emit_failure(&failed, fault, message, NULL);
}

struct counted_loop begin_counted_loop(struct ir_builder *at, struct ir_value *count) {
    struct ir_function *function = at->block->function;
    struct ir_builder header = ir_at_end(ir_add_block(function), at->location);
    struct counted_loop loop = {ir_phi(header.block, count->type), ir_add_block(function)};
    loop.counter->location = at->location;
    ir_add_incoming(loop.counter, at->block, ir_constant(function, count->type, 0));
    ir_jump(at, header.block);
    at->block = ir_add_block(function);
    ir_branch(&header, ir_compare(&header, IR_ULT, loop.counter, count), at->block, loop.exit);
    return loop;
}

void end_counted_loop(struct ir_builder *at, struct counted_loop loop) {
    ir_add_incoming(loop.counter, at->block, ir_binary_constant(at, IR_ADD, loop.counter, 1));
    ir_jump(at, loop.counter->block);
    at->block = loop.exit;
}

void add_problem(struct module *module, struct ir_location location, const char *message) {
    LIST_PUSH(module->arena, module->result->problems, {.location = location, .message = message});
}

void add_report(struct module *module, struct ir_location location, const char *line) {
    const char *before = module->kernel->report ? module->kernel->report : "";
    const char *whole =
        arena_format(module->arena, "%s:%u: %s\n", location.file ? location.file : "?", location.line, line);
    // Inlining makes copies of one loop.
    if (!strstr(before, whole))
        module->kernel->report = arena_format(module->arena, "%s%s", before, whole);
}

static bool same_text(const char *one, const char *other) {
    return one == other || (one && other && !strcmp(one, other));
}

uint32_t add_site(struct module *module, struct ir_location location, const char *message) {
    // Accesses of one line come together, so a short look back finds most repeats.
    enum { LOOK_BACK = 16 };
    struct kernel *kernel = module->kernel;
    if (!location.file && kernel->sites.count)
        location =
            (struct ir_location){.file = kernel->sites.items[0].file, .line = kernel->sites.items[0].line};
    for (uint32_t i = kernel->sites.count; i > 0 && kernel->sites.count - i < LOOK_BACK; i--) {
        const struct kernel_site *site = &kernel->sites.items[i - 1];
        if (site->line == location.line && same_text(site->file, location.file) &&
            same_text(site->message, message))
            return i - 1;
    }
    LIST_PUSH(module->arena, kernel->sites, {location.file ? location.file : "?", location.line, message});
    return kernel->sites.count - 1;
}

uint32_t argument_words(const struct module *module) {
    return (module->request->parameter_bytes + 7) / 8 + module->kernel->host_loads.count;
}

bool is_named(const struct ir_value *value, enum ir_opcode opcode, const char *name) {
    return value->opcode == opcode && same_text(value->name, name);
}

uint64_t round_up(uint64_t value, uint64_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

uint32_t alignment_at(uint32_t alignment, uint64_t offset) {
    uint64_t both = (alignment ? alignment : 1) | offset;
    return (uint32_t)(both & -both);
}

uint64_t program_size(const struct module *module) {
    uint64_t size = 0;
    IR_FOR_FUNCTIONS (function, module)
        size += ir_count_instructions(function);
    return size;
}

bool may_assume(const struct module *module, enum assumption assumption) {
    return module->options->assumptions & assumption && !module->is_large;
}

bool is_huge(const struct ir_function *function) {
    const uint32_t most_instructions = 12000;
    return ir_count_instructions(function) > most_instructions;
}

bool may_become_group(const struct module *module) {
    IR_FOR_BLOCKS (block, module->root)
        IR_FOR_PHIS (phi, block)
            if (phi->flags & IR_INDEPENDENT)
                return module->options->scratch_bytes != 0;
    return false;
}

ir_value_list find_throws(struct ir_function *function) {
    ir_value_list throws = {0};
    IR_FOR_BLOCKS (block, function)
        if (block->last->opcode == IR_FAIL && block->last->index == KERNEL_FAULT_EXCEPTION)
            LIST_PUSH(function->arena, throws, block->last);
    return throws;
}
