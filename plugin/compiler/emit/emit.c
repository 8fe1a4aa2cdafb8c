// Functions, and the kernel around them.
#include "plugin/compiler/emit/emit.h"

#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/emit/emitter.h"
#include "plugin/compiler/emit/library.h"
#include "plugin/compiler/utilities/reduction.h"

#include <inttypes.h>
#include <string.h>

extern const char embedded_plugin_compiler_emit_prelude_cl[];
extern const char embedded_plugin_compiler_emit_vector_prelude_cl[];

void emit_line(struct emitter *emitter, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_append(emitter->arena, &emitter->body, "    ", 4);
    text_format_list(emitter->arena, &emitter->body, format, arguments);
    text_append(emitter->arena, &emitter->body, "\n", 1);
    va_end(arguments);
}

uint32_t stopping_site(struct emitter *emitter, const struct ir_value *instruction, const char *message) {
    emitter->can_stop[emitter->function->id] = true;
    return add_site(emitter->module, instruction->location, message);
}

// The file's own name, without what could end or extend a comment.
static const char *file_for_comment(struct emitter *emitter, const char *path) {
    const char *slash = path ? strrchr(path, '/') : NULL;
    char *name = arena_string(emitter->arena, slash ? slash + 1 : path ? path : "");
    for (char *letter = name; *letter; letter++)
        if (*letter < ' ' || *letter > '~')
            *letter = '_';
    return name;
}

static void mark_source_line(struct emitter *emitter, struct ir_location location) {
    if (!location.file ||
        (location.line == emitter->location.line && location.file == emitter->location.file))
        return;
    emitter->location = location;
    emit_line(emitter, "// %s:%u", file_for_comment(emitter, location.file), location.line);
}

void emit_result(struct emitter *emitter, const struct ir_value *instruction, const char *expression) {
    if (instruction->type == IR_VOID)
        emit_line(emitter, "%s;", expression);
    else
        emit_line(emitter, "v%u = %s;", instruction->id, expression);
}

static const char *call_text(struct emitter *emitter, const char *prefix, const char *name,
                             const char *context, const struct ir_value *call) {
    return arena_format(emitter->arena, "%s%s(%s%s%s)", prefix, name, context,
                        call->operand_count ? ", " : "", operand_list(emitter, call, 0));
}

static void emit_invoke(struct emitter *emitter, const struct ir_value *call) {
    const char *name = arena_format(emitter->arena, "%s%s", emitter->function_names[call->callee->id],
                                    emitter->is_far[call->callee->id] ? "_far" : "");
    emit_result(emitter, call, call_text(emitter, "", name, "OFL_CONTEXT", call));
    if (emitter->can_stop[call->callee->id]) {
        emitter->can_stop[emitter->function->id] = true;
        emit_line(emitter, "OFL_CHECK();");
    }
}

static const char *macro_arguments(struct emitter *emitter, const struct ir_value *call) {
    const struct runtime_row *row = &runtime_rows[call->index];
    const char *operands = operand_list(emitter, call, 0);
    if (row->form == RUNTIME_AS_PARTIAL) {
        struct reduction reduction =
            describe_reduction(emitter->module->request->reductions[call->operands[1]->bits[0]]);
        return arena_format(emitter->arena, "%s, %s, %s", reduction_operator_name(reduction),
                            reduction_type_name(reduction), operands);
    }
    if (row->effect != RUNTIME_MAY_STOP)
        return operands;
    return arena_format(emitter->arena, "%s%s%u", operands, call->operand_count ? ", " : "",
                        stopping_site(emitter, call, NULL));
}

static void emit_runtime(struct emitter *emitter, const struct ir_value *call) {
    const struct runtime_row *row = &runtime_rows[call->index];
    if (row->form == RUNTIME_AS_MARKER)
        add_problem(emitter->module, call->location, "internal error: a marker was not removed");
    else if (row->form == RUNTIME_AS_FUNCTION)
        emit_result(emitter, call, call_text(emitter, "ofl_", row->name, "cx", call));
    else if (row->form == RUNTIME_AS_CONSTANT)
        emit_result(emitter, call, arena_format(emitter->arena, "OFL_%s", row->macro));
    else
        emit_result(emitter, call,
                    arena_format(emitter->arena, "OFL_%s(%s)", row->macro, macro_arguments(emitter, call)));
}

static void emit_instruction(struct emitter *emitter, const struct ir_value *instruction) {
    if (instruction->opcode == IR_PHI) {
        emit_line(emitter, "v%u = v%u_in;", instruction->id, instruction->id);
        return;
    }
    mark_source_line(emitter, instruction->location);
    if (emit_suspension_before(emitter, instruction))
        return;
    if (ir_is_terminator(instruction))
        emit_terminator(emitter, instruction);
    else if (is_vector_instruction(instruction))
        emit_vector_instruction(emitter, instruction);
    else if (instruction->opcode == IR_INVOKE)
        emit_invoke(emitter, instruction);
    else if (instruction->opcode == IR_RUNTIME)
        emit_runtime(emitter, instruction);
    else if (instruction->opcode >= IR_LOAD && instruction->opcode <= IR_FENCE)
        emit_access(emitter, instruction);
    else if (ir_is_pure(instruction))
        emit_result(emitter, instruction, expression_text(emitter, instruction));
    else
        add_problem(emitter->module, instruction->location, "internal error: an instruction was not lowered");
    make_place_relative(emitter, instruction);
    emit_suspension_after(emitter, instruction);
}

// The source's name, the space of each pointer but the stack's, and a number that makes it unique.
static const char *name_function(struct emitter *emitter, const struct ir_function *function) {
    static const char *const spaces[] = {"", "_outer", "_local", "_either"};
    struct text name = {0};
    text_format(emitter->arena, &name, "%s", identifier_from(emitter, function->source_name));
    for (uint32_t i = 0; i + 1 < function->parameters.count; i++)
        text_format(emitter->arena, &name, "%s", spaces[function->parameters.items[i]->space & IR_EITHER]);
    text_format(emitter->arena, &name, "_f%u", function->id);
    return name.bytes;
}

static void write_source_line(struct emitter *emitter, const struct ir_function *function) {
    text_format(emitter->arena, &emitter->functions, "\n// %s:%u\n",
                file_for_comment(emitter, function->location.file), function->location.line);
}

static void write_heading(struct emitter *emitter, const struct ir_function *function) {
    struct text *to = &emitter->functions;
    write_source_line(emitter, function);
    bool is_plain = !emitter->module->options->has_warps && is_huge(function);
    text_format(emitter->arena, to, "OFL_OUTLINE %s%s %s(ofl_context_handle handle",
                is_plain ? "__attribute__((optnone)) " : "", scalar_type_name(emitter, function->result),
                emitter->function_names[function->id]);
    for (uint32_t i = 0; i < function->parameters.count; i++)
        text_format(emitter->arena, to, ", %s v%u", type_name_of(emitter, function->parameters.items[i]),
                    function->parameters.items[i]->id);
    text_format(emitter->arena, to,
                ") {\n    OFL_FUNCTION_BEGIN(%s);\n    ofl_context cx = ofl_context_of(handle);\n",
                emitter->function_names[function->id]);
}

static void write_variables(struct emitter *emitter, const struct ir_function *function) {
    enum { NAMES_A_LINE = 12 };
    struct text *to = &emitter->functions;
    uint32_t plain_slots = write_resumable_slots(emitter) ? 0 : function->slots.count;
    for (uint32_t i = 0; i < plain_slots; i++) {
        const struct ir_value *slot = function->slots.items[i];
        text_format(emitter->arena, to, "    %schar v%u[%" PRIu64 "] __attribute__((aligned(%u))); // %s\n",
                    slot->space == IR_SCRATCH ? "__local " : "", slot->id, slot->size ? slot->size : 1,
                    alignment_at(slot->alignment, 64), identifier_from(emitter, slot->name));
    }
    text_format(emitter->arena, to,
                "    OFL_TEMPORARIES;\n    ushort bits16;\n    uint bits32;\n    ulong bits64");
    const char *type = "ulong";
    uint32_t on_line = 1;
    IR_FOR_ALL_INSTRUCTIONS (value, function) {
        if (value->type == IR_VOID)
            continue;
        const char *wanted = type_name_of(emitter, value);
        on_line = strcmp(wanted, type) == 0 && on_line < NAMES_A_LINE ? on_line + 1 : 1;
        type = wanted;
        if (on_line == 1)
            text_format(emitter->arena, to, ";\n    %s v%u", type, value->id);
        else
            text_format(emitter->arena, to, ", v%u", value->id);
        if (value->opcode == IR_PHI)
            text_format(emitter->arena, to, ", v%u_in", value->id);
    }
    text_format(emitter->arena, to, ";\n");
}

static void write_relocations(struct emitter *emitter) {
    for (uint32_t i = 0; i < emitter->relocations.count; i++) {
        const struct ir_value *relocation = emitter->relocations.items[i];
        uint32_t slot = emitter->slot_of_relocation[relocation->index] - 1;
        text_format(emitter->arena, &emitter->functions,
                    "    ofl_pointer relocation%u = ofl_slot(cx, %u); // %s\n", slot, slot,
                    identifier_from(emitter, relocation->name));
    }
}

static void write_body(struct emitter *emitter) {
    write_relocations(emitter);
    text_append(emitter->arena, &emitter->functions, emitter->body.bytes, emitter->body.length);
}

static void write_function(struct emitter *emitter) {
    const struct ir_function *function = emitter->function;
    write_heading(emitter, function);
    write_variables(emitter, function);
    write_body(emitter);
    text_format(emitter->arena, &emitter->functions, "    return%s;\n}\n",
                function->result == IR_VOID ? "" : " 0");
    if (emitter->is_far[function->id])
        write_far_entry(emitter);
}

// `form` starts the names of the macros that make it; see docs/internals/kernel_interface.md.
static void write_kernel(struct emitter *emitter, const char *form) {
    write_source_line(emitter, emitter->function);
    text_format(emitter->arena, &emitter->functions, "%s {\n", form);
    write_variables(emitter, emitter->function);
    keep_far_entries(emitter);
    text_format(emitter->arena, &emitter->functions, "    %s_BEGIN();\n", form);
    write_body(emitter);
    text_format(emitter->arena, &emitter->functions, "    %s_END();\n}\n", form);
}

static void emit_function(struct emitter *emitter, struct ir_function *function) {
    emitter->function = function;
    emitter->function_names[function->id] = name_function(emitter, function);
    emitter->body.length = 0;
    emitter->relocations.count = 0;
    emitter->location = (struct ir_location){0};
    emitter->is_used = find_used_values(function);
    ir_analyse_flow(function);
    find_relative_places(emitter);
    IR_FOR_BLOCKS (block, function) {
        if (block != function->first)
            text_format(emitter->arena, &emitter->body, "b%u:\n", block->id);
        IR_FOR_INSTRUCTIONS (value, block)
            emit_instruction(emitter, value);
    }
    emit_suspension_at_end(emitter);
    text_format(emitter->arena, &emitter->body, "stop:\n");
    if (function != emitter->module->root) {
        write_function(emitter);
        return;
    }
    write_kernel(emitter, "OFL_KERNEL");
    write_partial_combination(emitter);
    const struct kernel_traits *traits = &emitter->module->kernel->traits;
    if (traits->is_lookup_free && !traits->deferred_sums && emitter->module->options->has_persistent_kernel) {
        text_format(emitter->arena, &emitter->functions, "\n#ifdef OFL_PERSISTENT_KERNEL");
        write_kernel(emitter, "OFL_PERSISTENT_KERNEL");
        text_format(emitter->arena, &emitter->functions, "#endif\n");
    }
}

static enum kernel_size size_of(const struct module *module) {
    enum { LARGEST_SMALL = 400, LARGEST_MEDIUM = 1500 }; // in instructions
    uint32_t instructions = module->kernel->traits.instruction_count;
    bool is_simple =
        module->functions.count == 1 && !module->root->slots.count && !module->kernel->host_calls.count;
    if (is_simple && !module->overlaps_gathers && instructions <= LARGEST_SMALL)
        return KERNEL_SMALL;
    return instructions <= LARGEST_MEDIUM ? KERNEL_MEDIUM : KERNEL_LARGE;
}

void emit_kernel(struct module *module) {
    struct arena *arena = module->arena;
    struct emitter emitter = {.module = module, .arena = arena};
    emitter.function_names = ARENA_NEW(arena, const char *, module->functions.count);
    emitter.can_stop = ARENA_NEW(arena, bool, module->functions.count);
    emitter.slot_of_relocation = ARENA_NEW(arena, uint32_t, module->request->relocation_count);
    emitter.relocation_used_in = ARENA_NEW(arena, uint32_t, module->request->relocation_count);
    choose_far_functions(&emitter);
    IR_FOR_FUNCTIONS (function, module)
        emit_function(&emitter, function);

    struct text source = {0};
    text_format(arena, &source, "%s", embedded_plugin_compiler_emit_prelude_cl);
    if (emitter.has_vectors)
        text_format(arena, &source, "%s", embedded_plugin_compiler_emit_vector_prelude_cl);
    emit_library(arena, &source, &emitter.intrinsics);
    text_append(arena, &source, emitter.functions.bytes, emitter.functions.length);
    module->kernel->source = source.bytes;
    module->kernel->traits.instruction_count = (uint32_t)program_size(module);
    module->kernel->traits.size = size_of(module);
    module->kernel->traits.is_large = module->is_large;
    module->kernel->traits.function_count = module->functions.count - 1;
    const char *file = file_for_comment(&emitter, module->root->location.file);
    module->kernel->name =
        arena_format(arena, "%s_%u", identifier_from(&emitter, file), module->root->location.line);
}
